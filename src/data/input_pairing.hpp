#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/cases.hpp"

namespace inferometer {

struct InputSource {
  std::size_t position = 0;  ///< Among the other model's inputs.
  std::string matched_by;
};

/// For each input of `to`, the input of `from` whose data it gets: by name, by name without a converter's decoration,
/// by the shape that is `fed`, and last in order. A file error if the models take different numbers of inputs.
std::vector<InputSource> pair_inputs(std::span<const FedInput> fed, std::span<const TensorInfo> from,
                                     std::span<const TensorInfo> to);

/// The same real values for the inputs of `to`. A file error if they do not fit.
std::vector<FedInput> carry_over(std::span<const FedInput> fed, std::span<const TensorInfo> from,
                                 std::span<const TensorInfo> to, std::span<const InputSource> sources,
                                 std::vector<Notice>& notices);

}  // namespace inferometer
