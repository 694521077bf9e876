#include "study/layers/softmax_check.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/tolerance.hpp"
#include "core/elements.hpp"

namespace inferometer {
namespace {

/// It covers half precision, and the tables that stand in for the exponential.
constexpr double usual_softmax_error = 0.02;

struct Axis {
  std::size_t length = 1;
  std::size_t stride = 1;
};

std::vector<double> real_values_of(const Reference& layer) {
  std::vector<double> values(value_count(layer.tensor));
  read_real_values(layer.tensor, layer.quantization, 0, values);
  return values;
}

bool is_softmax_along(const SoftmaxStep& step, Axis axis) {
  const std::vector<double> operand = real_values_of(step.operand);
  const std::vector<double> result = real_values_of(step.result);
  if (operand.size() != result.size()) return false;
  double errors = 0;
  double squares = 0;
  std::vector<double> row(axis.length);
  for (std::size_t i = 0; i < result.size() / axis.length; ++i) {
    const std::size_t first = i / axis.stride * axis.stride * axis.length + i % axis.stride;
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = operand[first + j * axis.stride];
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) sum += value = std::exp(value - largest);
    for (std::size_t j = 0; j < row.size(); ++j) {
      errors += std::pow(result[first + j * axis.stride] - row[j] / sum, 2);
      squares += std::pow(row[j] / sum, 2);
    }
  }
  // A runtime may take the operand before it is rounded, and the result is rounded again.
  const double rounding = step_of(step.result.quantization) * std::sqrt(static_cast<double>(result.size()));
  return std::sqrt(errors) <=
         (usual_softmax_error + step_of(step.operand.quantization) / 2) * std::sqrt(squares) + rounding;
}

/// The last comes first, as the likeliest.
std::vector<Axis> axes_of(const Shape& shape) {
  std::vector<Axis> axes;
  std::size_t stride = 1;
  for (auto size = shape.rbegin(); size != shape.rend(); stride *= *size++) {
    if (*size > 1 && stride != 0) axes.push_back({static_cast<std::size_t>(*size), stride});
  }
  return axes;
}

}  // namespace

bool errs_by_itself(const SoftmaxStep& baseline, const SoftmaxStep& subject, bool have_one_layout) {
  const std::vector<Axis> axes = axes_of(baseline.result.tensor.shape());
  const auto theirs = std::ranges::find_if(axes, [&](Axis axis) { return is_softmax_along(baseline, axis); });
  return theirs != axes.end() && std::ranges::none_of(axes_of(subject.result.tensor.shape()), [&](Axis ours) {
           return ours.length == theirs->length && (!have_one_layout || ours.stride == theirs->stride) &&
                  is_softmax_along(subject, ours);
         });
}

}  // namespace inferometer
