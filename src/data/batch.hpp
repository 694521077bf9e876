#pragma once

#include "data/cases.hpp"

// A batch is the items that one run works on, such as pictures or sentences.

namespace inferometer {

/// The dimension of this name is a model's batch, whatever the model calls that.
inline constexpr std::string_view batch_dim = "batch";

struct BatchAxis {
  std::size_t input = 0;
  std::size_t axis = 0;
};

/// The axes on which the model leaves the size of its batch open. An input has at most one.
std::vector<BatchAxis> open_batch_axes(const DataTarget& model);

/// The size of the batch in these inputs: that of an open axis, or else a first size that all tensors share.
std::int64_t count_items(const DataTarget& model, std::span<const BatchAxis> open_axes,
                         std::span<const FedInput> inputs);

}  // namespace inferometer
