#pragma once

#include <vector>

#include "data/cases.hpp"
#include "data/size_roles.hpp"

namespace inferometer {

/// The shape of every input of one case.
struct SettledSizes {
  std::vector<Shape> shapes;
  std::vector<bool> is_guessed;  ///< Whether a size of the input is our own choice, a batch of 1 aside.
  std::string guesses;           ///< As options would give them: "--dim length=128". Empty if there are none.
  std::int64_t past = 0;         ///< The tokens in the cache, and those of this call.
  std::int64_t tokens = 1;
  std::optional<Shape> picture;    ///< The height and width of the first input that has both open.
  std::optional<int> sample_rate;  ///< Of the sound that another input is given.
};

/// Gives each open size a value that fits its role. Each rung of the ladder has other values, and the last has ones.
class OpenSizes {
 public:
  static constexpr std::size_t rungs = 8;

  /// The target must outlive this object.
  explicit OpenSizes(const DataTarget& target);

  /// `known` has the shape of each input as far as data and options give it, or nothing if even its rank is open.
  SettledSizes settle(std::span<const std::optional<Shape>> known, std::size_t rung) const;

  /// The inputs, with a sequence's items stacked.
  const std::vector<TensorInfo>& declared() const { return declared_; }
  const SizeRoles& roles() const { return roles_; }

 private:
  class Settling;

  const DataTarget* target_;
  std::vector<TensorInfo> declared_;
  SizeRoles roles_;
};

}  // namespace inferometer
