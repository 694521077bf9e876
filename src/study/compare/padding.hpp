#pragma once

#include "accuracy/reference.hpp"
#include "data/cases.hpp"

namespace inferometer {

/// The token positions that a case's attention mask hides. A model's values there can be far off at no cost to its
/// user, since the real tokens never attend to them.
class Padding {
 public:
  explicit Padding(std::span<const FedInput> inputs);

  /// Whether it has real numbers for hidden positions, along an axis that is as long as the mask's rows.
  bool is_in(const Tensor& tensor) const;
  /// The tensor in real units, with zeros at the hidden positions of every such axis.
  Reference blanked(const Reference& reference) const;

 private:
  /// A position counts if any row of the batch hides it, since a layer may hold its rows in any order.
  std::vector<bool> is_hidden_;
};

}  // namespace inferometer
