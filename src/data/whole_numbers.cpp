#include "data/whole_numbers.hpp"

#include <algorithm>
#include <cmath>

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/errors.hpp"

namespace inferometer {

void WholeNumbers::see(double value) {
  are_all_whole_ &= std::isfinite(value) && value == std::rint(value);
  const Array::Bounds before = bounds_.value_or(Array::Bounds{value, value});
  bounds_ = {std::min(before.low, value), std::max(before.high, value)};
}

bool are_stored_values(Array::Bounds numbers, const TensorInfo& tensor, std::string_view remedy_for_real) {
  if (!tensor.quantization) return true;
  const ValueLimits limits = value_limits(tensor.dtype);
  const Quantization& quantization = *tensor.quantization;
  bool can_be_real = false;
  bool readings_differ = false;
  for (std::size_t channel = 0; channel < quantization.scales.size(); ++channel) {
    const double scale = quantization.scales[channel];
    const double zero =
        channel < quantization.zero_points.size() ? static_cast<double>(quantization.zero_points[channel]) : 0;
    // A step and a half beyond the ends is rounding: 1 lies just outside the usual range of a probability.
    can_be_real |=
        numbers.low / scale + zero > limits.lowest - 1.5 && numbers.high / scale + zero < limits.highest + 1.5;
    for (const double number : {numbers.low, numbers.high})
      readings_differ |= std::rint(number / scale) + zero != number;
  }
  const bool can_be_stored = numbers.low >= limits.lowest && numbers.high <= limits.highest;
  if (can_be_stored && can_be_real && readings_differ) {
    fail(ErrorKind::file,
         "the numbers are all whole, from {} to {}, so they could be the stored values of the quantised '{}' or real "
         "ones. For stored values, save them as {} in an .npy file. {}",
         numbers.low, numbers.high, tensor.name, to_string(tensor.dtype), remedy_for_real);
  }
  return can_be_stored || !can_be_real;
}

}  // namespace inferometer
