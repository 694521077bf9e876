#pragma once

#include <optional>
#include <string_view>

#include "data/array.hpp"

// Text does not say whether its numbers are a quantised tensor's stored values or real ones. How they are written must
// not decide it, since a spreadsheet saves 3.0 as 3, and NumPy saves 3 as 3.0.

namespace inferometer {

/// Finds the bounds of some numbers, if all are whole.
class WholeNumbers {
 public:
  void see(double value);
  std::optional<Array::Bounds> bounds() const { return are_all_whole_ ? bounds_ : std::nullopt; }

 private:
  std::optional<Array::Bounds> bounds_;
  bool are_all_whole_ = true;
};

/// Takes the one reading whose range holds the numbers. If both do, and they differ, it is a file error that ends in
/// `remedy_for_real`.
bool are_stored_values(Array::Bounds numbers, const TensorInfo& tensor, std::string_view remedy_for_real);

}  // namespace inferometer
