#include "study/layers/orientation.hpp"

#include <algorithm>
#include <numeric>

#include "core/elements.hpp"

namespace inferometer {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape with_channels_last(Shape shape) {
  if (shape.size() >= 3) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  return shape;
}

void move_channels_last(Reference& reference) {
  std::vector<int> axes(reference.tensor.shape().size());
  if (axes.size() < 3) return;
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  reference.tensor = transposed(reference.tensor, axes);
  if (auto& scales = reference.quantization)
    scales->axis = static_cast<int>(std::ranges::find(axes, scales->axis) - axes.begin());
}

std::vector<Turned> fitting_orientations(const Shape& baseline, const Shape& subject) {
  std::vector<Turned> ways;
  if (without_ones(baseline) == without_ones(subject)) ways.push_back(Turned::neither);
  if (baseline.size() >= 3 && without_ones(with_channels_last(baseline)) == without_ones(subject))
    ways.push_back(Turned::baseline);
  if (subject.size() >= 3 && without_ones(baseline) == without_ones(with_channels_last(subject)))
    ways.push_back(Turned::subject);
  return ways;
}

}  // namespace inferometer
