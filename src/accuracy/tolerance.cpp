#include "accuracy/tolerance.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/dtype.hpp"
#include "core/elements.hpp"

namespace inferometer {
namespace {

/// Rounding errors grow with the largest values of a tensor, so the absolute tolerance does too, up to this size.
constexpr double greatest_scale = 10;
/// A case whose values happen to be near zero has the rounding errors of the larger cases, counted up to this size.
constexpr double greatest_borrowed_scale = 0.1;
/// With fewer steps than this in the reference's range, a difference of one step is no longer a rounding error.
constexpr double fewest_steps = 16;

/// The bits of a float's size order as integers do, which lets the compiler vectorise the loop.
double largest_finite_size(std::span<const float> values) {
  constexpr auto infinity = std::bit_cast<std::int32_t>(HUGE_VALF);
  std::int32_t largest = 0;
  for (const float value : values) {
    const auto size = std::bit_cast<std::int32_t>(value) & INT32_MAX;
    largest = std::max(largest, size & -static_cast<std::int32_t>(size < infinity));
  }
  return std::bit_cast<float>(largest);
}

Extent extent_of(const Reference& reference) {
  Extent extent;
  extent.add(reference);
  return extent;
}

/// Its `atol` is still to be multiplied by the scale.
Tolerance rounding_of(DType dtype) {
  switch (dtype) {
    case DType::float64:
    case DType::complex128: return {1e-5, 1e-8};
    case DType::float32:
    case DType::complex64: return {1e-3, 1e-5};
    case DType::float16: return {1e-2, 5e-3};
    case DType::bfloat16: return {5e-2, 2e-2};
    default: return traits(dtype).kind == DTypeKind::floating ? Tolerance{0.25, 2e-2} : Tolerance{};
  }
}

DefaultTolerance float_tolerance(DType dtype, Precision precision, const Reference& reference, const Extent& overall) {
  Tolerance tolerance = rounding_of(dtype);
  if (tolerance.rtol == 0) return {};
  const Precision coarser = std::max(precision, reference.precision);
  const DType arithmetic = coarser == Precision::f16    ? DType::float16
                           : coarser == Precision::bf16 ? DType::bfloat16
                                                        : dtype;
  for (const DType each : {reference.tensor.dtype(), arithmetic}) {
    if (rounding_of(each).rtol > tolerance.rtol) tolerance = rounding_of(each);
  }
  const double own = magnitude_of(reference);
  tolerance.atol *= std::clamp(own, std::min(overall.magnitude(), greatest_borrowed_scale), greatest_scale);
  // Whole numbers are exact, and a float type on the other side must not make neighbours equal.
  if (traits(reference.tensor.dtype()).is_integer() && !reference.quantization && reference.shape_known) {
    tolerance.rtol = std::min(tolerance.rtol, 0.25 / own);
  }
  return {tolerance, own < greatest_borrowed_scale};
}

}  // namespace

double step_of(const std::optional<Quantization>& quantization) {
  return quantization ? std::ranges::max(quantization->scales) : 0;
}

void Extent::add(const Reference& reference) {
  std::array<double, 1024> block{};
  const std::size_t size = value_count(reference.tensor);
  for (std::size_t first = 0; first < size; first += block.size()) {
    const auto values = std::span(block).first(std::min(block.size(), size - first));
    read_real_values(reference.tensor, reference.quantization, first, values);
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      ++count;
    }
  }
}

double Extent::magnitude() const { return count == 0 ? 0 : std::max(-low, high); }

double Extent::range() const { return count <= 1 ? magnitude() : high - low; }

double magnitude_of(const Reference& reference) {
  if (reference.tensor.dtype() == DType::float32) return largest_finite_size(reference.tensor.values<float>());
  return extent_of(reference).magnitude();
}

DefaultTolerance default_tolerance(const TensorInfo& output, Precision precision, const Reference& reference,
                                   const Extent& overall) {
  const double step = std::max(step_of(output.quantization), step_of(reference.quantization));
  if (step == 0) return float_tolerance(output.dtype, precision, reference, overall);
  // The slack keeps a difference of exactly one step inside, after rounding.
  if (step * fewest_steps <= std::max(extent_of(reference).range(), overall.range())) return {{0, step * 1.0001}};
  return {float_tolerance(DType::float32, precision, reference, overall).tolerance, true};
}

}  // namespace inferometer
