#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inferometer/tensor.hpp"

// What a model file knows about feeding it. Model formats produce these records, and data/ consumes them.

namespace inferometer {

struct NamedTensor {
  std::string name;  ///< May be empty; then only its position tells what it is.
  Tensor tensor;
  bool shape_known = true;  ///< False for plain text and raw bytes, where only the number of values counts.
};

/// The values that an integer input may take without the run failing. Both ends are included.
struct ValueHint {
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::string reason;      ///< "indexes a table of 30522 rows"
  bool is_choice = false;  ///< It is the usual value, but others run too.
};

/// By input name.
using ValueHints = std::map<std::string, ValueHint>;

/// The reason in the hint for a recurrent operator's lengths, which depend on the sizes that are fed.
inline constexpr std::string_view is_a_length = "is a sequence length";

/// An input's name, and one of its axes.
using InputAxis = std::pair<std::string, std::size_t>;

/// What a graph shows of the sizes that its inputs leave open.
struct SizeHints {
  std::int64_t positions = 0;                  ///< The rows of its table of positions; 0 if it shows none.
  std::map<InputAxis, std::int64_t> required;  ///< Sizes that a weight fixes, such as a convolution's channels.
  std::map<InputAxis, std::string> meanings;   ///< What an operator takes an axis for: "batch" or "sequence".
  std::map<std::string, InputAxis> lengths;    ///< The integer inputs that say how much of an axis is read.
  /// The inputs that are sequences or optionals, as their items would be stacked along a new first axis.
  std::map<std::string, TensorInfo> stacks;
};

/// The input through which a language model takes its prompt, and the name of that input's length.
inline constexpr std::string_view prompt_input = "input_ids";
inline constexpr std::string_view prompt_axis = "prompt-tokens";

/// What a model takes, if it can only name its inputs.
struct Parameters {
  std::vector<std::string> required;
  std::vector<std::string> optional;  ///< They follow the required ones.
  bool more_by_position = false;
  bool more_by_name = false;
  bool channels_first = false;  ///< It is a network of a framework whose pictures are NCHW.
};

/// A test case stored in the model file.
struct EmbeddedCase {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> expected;
  std::optional<double> tolerance;  ///< The file's own bound on |error| / max(|value|, 1).
};

}  // namespace inferometer
