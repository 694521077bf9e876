#pragma once

#include <span>
#include <string>
#include <vector>

#include "inferometer/tensor.hpp"

// A list of tensors as one, so that a sequence can be fed, saved and compared as any tensor is.

namespace inferometer {

/// Items of one shape are stacked along a new first axis. Others lie end to end.
Tensor stack(DType dtype, std::span<const Tensor> items);

/// The reverse. `shapes` are as --shape takes them; a usage error unless they account for every element.
std::vector<Tensor> unstack(const Tensor& values, std::span<const std::string> shapes);

}  // namespace inferometer
