#pragma once

#include <span>
#include <string>
#include <vector>

#include "inferometer/tensor.hpp"

namespace inferometer {

/// State in tensors: an output that is the next run's input. Both are positions.
struct Carry {
  std::size_t output = 0;
  std::size_t input = 0;
};

/// Reads each OUTPUT=INPUT. A usage error unless both exist, and the input can take the output as it is.
std::vector<Carry> parse_carries(std::span<const std::string> arguments, std::span<const TensorInfo> outputs,
                                 std::span<const TensorInfo> inputs);

/// A usage error for one case that is repeated on a state that grows, whose time would depend on the number of runs.
[[noreturn]] void refuse_endless_growth();

}  // namespace inferometer
