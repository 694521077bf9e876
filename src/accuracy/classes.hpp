#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inferometer/tensor.hpp"

namespace inferometer {

/// Whether it has one score for each of several classes, or is a single integer, a class itself.
bool can_hold_classes(const Tensor& output);

/// Among the outputs at `positions`: those with one score for each class, or else those that are a class.
std::vector<std::size_t> find_classifier_outputs(std::span<const Tensor> outputs, std::vector<std::size_t> positions);

/// Up to five classes, best first; the lower class wins a tie. None if a score is NaN or overflowed.
std::vector<std::int64_t> best_classes(const Tensor& output, const std::optional<Quantization>& quantization);

}  // namespace inferometer
