#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/model.hpp"

namespace inferometer {

// The operators that do more or less work according to the values that they read, as messages name them.
inline constexpr std::string_view a_branch = "an If";
inline constexpr std::string_view a_loop = "a Loop";
inline constexpr std::string_view a_suppression = "a non-maximum suppression";

/// An If asks whether the input equals this constant. If it is one integer, it then takes that value, or of several
/// such the largest, as a voice detector's higher sample rate is its usual one.
void note_choice(Entry& entry, const TensorInfo& input, std::int64_t constant);

/// What each tensor of a graph is made from, in any format. A tensor's values and its sizes are followed apart, since a
/// branch on an input's shape does not depend on what the input holds.
class ValueFlow {
 public:
  using Id = std::size_t;

  /// How an operator's outputs depend on its inputs.
  enum class Use {
    values,         ///< Values come from values, and sizes from sizes.
    sizes,          ///< It reads only sizes, as Shape does.
    first_as_data,  ///< The values of all inputs but the first decide sizes too, as in Reshape.
    all_as_sizes,   ///< The values of every input decide sizes too, as in NonZero and Range.
  };

  Id add_tensor();
  void connect(std::span<const Id> inputs, std::span<const Id> outputs, Use use = Use::values);
  /// `to` is the same tensor under another name, such as a subgraph's input.
  void pass(Id from, Id to);
  /// Passes each tensor to the one at its position, as far as both lists go.
  void pass(std::span<const Id> from, std::span<const Id> to);
  /// The tensor's values decide how much work `choice` does.
  void note_steering(Id tensor, std::string_view choice);
  /// Only the half-precision types matter.
  void note_type(Id tensor, std::optional<DType> dtype);

  /// Follows all that was noted through the graph. `describe` needs this to have been called.
  void trace();
  /// Fills in the entry's `steering`, `sizing` and `precisions`. The ids are those of its inputs and outputs, in order.
  void describe(Entry& entry, std::span<const Id> inputs, std::span<const Id> outputs) const;

 private:
  /// The values of a tensor, or its sizes.
  struct Aspect {
    std::vector<std::size_t> sources;
    std::vector<std::size_t> users;
    std::string_view steers;
    bool decides_sizes = false;
    Precision precision = Precision::f32;
  };

  void link(std::size_t source, std::size_t user);

  std::vector<Aspect> aspects_;
};

}  // namespace inferometer
