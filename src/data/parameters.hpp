#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/feed.hpp"
#include "data/settings.hpp"

// Finds the inputs of a model that has only parameters, such as a Python function.

namespace inferometer {

/// Another model's inputs, under the parameters' names: by name, or else by position. Nothing if they do not go
/// together. Pictures are turned if the other model has its `channels_last` and this one wants them first.
std::optional<std::vector<TensorInfo>> inputs_like(const Parameters& parameters, std::span<const TensorInfo> others,
                                                   bool channels_last);

/// The inputs that --input, --cases and --shape describe. Those of `declared` that have a shape stay as they are.
/// A usage error if a parameter is left with no description.
std::vector<TensorInfo> inputs_from_data(const Parameters& parameters, std::span<const TensorInfo> declared,
                                         const DataSettings& data);

}  // namespace inferometer
