#include "accuracy/difference.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace inferometer {
namespace {

Shape position_of(std::size_t element, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    position[axis] = static_cast<std::int64_t>(element % shape[axis]);
  }
  return position;
}

struct Worst {
  double error = -1;
  std::size_t index = 0;
  double actual = 0;
  double expected = 0;
};

struct Sums {
  Tolerance tolerance;
  std::uint64_t mismatches = 0;
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;  ///< Expected, and found.
  std::uint64_t not_finite = 0;
  Worst first_not_finite, absolute, relative;
  double dot = 0, actual_squares = 0, expected_squares = 0, error_squares = 0;
  double bias = 0;
  std::uint64_t biased = 0;

  void add(std::size_t index, double actual, double expected) {
    const double error = std::abs(actual - expected);
    const double size = std::abs(expected);
    if (!std::isfinite(error)) [[unlikely]]
      return add_not_finite(index, actual, expected);
    dot += actual * expected;
    actual_squares += actual * actual;
    expected_squares += expected * expected;
    error_squares += error * error;
    if (error > tolerance.atol + tolerance.rtol * size) ++mismatches;
    if (error > absolute.error) absolute = {error, index, actual, expected};
    if (size > 0 && error > relative.error * size) relative = {error / size, index, actual, expected};
    // MindSpore's rule: tiny errors are left out, and next to zero an error counts as it is.
    if (error > 1e-8 + 1e-5 * size && (size >= FLT_EPSILON || error > 1e-5)) {
      bias += size < FLT_EPSILON ? error : error / size;
      ++biased;
    }
  }

  void add_not_finite(std::size_t index, double actual, double expected) {
    if (std::isnan(actual) && std::isnan(expected)) {
      ++nans;
    } else if (actual == expected) {
      ++infinities;
    } else {
      ++mismatches;
      if (not_finite++ == 0) first_not_finite = {HUGE_VAL, index, actual, expected};
    }
  }

  double cosine() const {
    if (actual_squares == 0 || expected_squares == 0) return actual_squares == expected_squares ? 1 : 0;
    return std::clamp(dot / std::sqrt(actual_squares) / std::sqrt(expected_squares), -1.0, 1.0);
  }
};

Sums sum_up(const Tensor& output, const std::optional<Quantization>& quantization, const Reference& reference,
            Tolerance tolerance) {
  constexpr std::size_t block = 1024;
  std::array<double, block> actual{};
  std::array<double, block> expected{};
  Sums sums{.tolerance = tolerance};
  const std::size_t count = value_count(output);
  for (std::size_t first = 0; first < count; first += block) {
    const std::size_t size = std::min(block, count - first);
    read_real_values(output, quantization, first, std::span(actual).first(size));
    read_real_values(reference.tensor, reference.quantization, first, std::span(expected).first(size));
    for (std::size_t i = 0; i < size; ++i) sums.add(first + i, actual[i], expected[i]);
  }
  return sums;
}

/// Doubles cannot tell neighbouring 64-bit integers apart.
void recount_wide_integers(const Tensor& output, const Tensor& expected, Sums& sums) {
  const auto actual_bits = output.values<std::uint64_t>();
  const auto expected_bits = expected.values<std::uint64_t>();
  for (std::size_t i = 0; i < actual_bits.size(); ++i) {
    if (actual_bits[i] == expected_bits[i]) continue;
    double actual = 0;
    double wanted = 0;
    read_elements(output, i, {&actual, 1});
    read_elements(expected, i, {&wanted, 1});
    if (actual != wanted) continue;
    const auto error =
        static_cast<double>(std::min(actual_bits[i] - expected_bits[i], expected_bits[i] - actual_bits[i]));
    if (error > sums.tolerance.atol + sums.tolerance.rtol * std::abs(wanted)) ++sums.mismatches;
    if (error > sums.absolute.error) sums.absolute = {error, i, actual, wanted};
  }
}

bool is_wide_integer(const Tensor& tensor) {
  return traits(tensor.dtype()).is_integer() && traits(tensor.dtype()).bits == 64;
}

void compare_strings(const Tensor& output, const Tensor& expected, OutputCheck& check) {
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output.strings()[i] == expected.strings()[i] || check.mismatches++ != 0) continue;
    check.problem =
        format("element {} is \"{:.80}\"; expected \"{:.80}\"", i, output.strings()[i], expected.strings()[i]);
  }
}

}  // namespace

void measure_difference(const Tensor& output, const std::optional<Quantization>& quantization,
                        const Reference& reference, OutputCheck& check) {
  check.elements = check.numbers = output.size();
  const auto kind = [](const Tensor& tensor) {
    const DTypeKind own = traits(tensor.dtype()).kind;
    return own == DTypeKind::string || own == DTypeKind::complex ? own : DTypeKind::floating;
  };
  if (kind(output) != kind(reference.tensor)) {
    check.problem = format("it is {}; expected {}", describe(output), describe(reference.tensor));
    return;
  }
  if (output.dtype() == DType::string) return compare_strings(output, reference.tensor, check);

  Sums sums = sum_up(output, quantization, reference, check.tolerance);
  if (is_wide_integer(output) && is_wide_integer(reference.tensor))
    recount_wide_integers(output, reference.tensor, sums);
  const auto locate = [&](const Worst& worst, std::optional<double>& error, std::optional<ElementRecord>& at) {
    if (worst.error < 0) return;
    const std::size_t element = worst.index / (value_count(output) / output.size());
    error = worst.error;
    at = {.position = position_of(element, output.shape()), .actual = worst.actual, .expected = worst.expected};
    if (!std::isfinite(worst.actual)) at->actual_text = format("{}", worst.actual);
    if (!std::isfinite(worst.expected)) at->expected_text = format("{}", worst.expected);
  };
  check.mismatches = sums.mismatches;
  check.nans = sums.nans;
  check.numbers -= std::min(check.numbers, sums.nans + sums.infinities);
  if (sums.not_finite != 0) {
    // Figures over the finite elements alone would look better than the output is.
    locate(sums.first_not_finite, check.max_abs_error, check.max_abs_error_at);
    check.problem =
        format("{} NaN or infinite on one side only", count_of(sums.not_finite, "element is", "elements are"));
    return;
  }
  locate(sums.absolute, check.max_abs_error, check.max_abs_error_at);
  locate(sums.relative, check.max_rel_error, check.max_rel_error_at);
  check.cosine = sums.cosine();
  check.expected_rms = std::sqrt(sums.expected_squares / std::max(static_cast<double>(check.elements), 1.0));
  // Against all zeros, any error counts as wholly wrong.
  check.relative_error = sums.expected_squares > 0 ? std::sqrt(sums.error_squares / sums.expected_squares)
                         : sums.error_squares > 0  ? 1
                                                   : 0;
  check.mean_bias = sums.biased == 0 ? 0 : 100 * sums.bias / static_cast<double>(sums.biased);
}

}  // namespace inferometer
