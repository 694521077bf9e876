#pragma once

#include <vector>

#include "accuracy/reference.hpp"

// Formats disagree on where a tensor has its channels, and on axes of size 1.

namespace inferometer {

/// Which of two tensors must have its channels moved from the second axis to the last, for their elements to line up.
enum class Turned { neither, baseline, subject };

Shape without_ones(Shape shape);
/// The shape is unchanged if it has fewer than three axes.
Shape with_channels_last(Shape shape);
void move_channels_last(Reference& reference);

/// The ways in which the shapes fit, the plainest first.
std::vector<Turned> fitting_orientations(const Shape& baseline, const Shape& subject);

}  // namespace inferometer
