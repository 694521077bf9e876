#pragma once

#include <cmath>

#include "accuracy/reference.hpp"
#include "inferometer/records/check.hpp"

namespace inferometer {

/// Where the finite values of an output lie, in real units: in one case, or in all.
struct Extent {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  std::uint64_t count = 0;

  void add(const Reference& reference);
  double magnitude() const;
  /// A single value counts from zero.
  double range() const;
};

/// The largest finite size among the reference's values.
double magnitude_of(const Reference& reference);

struct DefaultTolerance {
  Tolerance tolerance;
  bool may_widen = false;  ///< The case's values are so small that the extent of all cases could allow more.
};

/// The largest step between two stored values, or 0 without quantisation.
double step_of(const std::optional<Quantization>& quantization);

/// What rounding alone explains, given the coarsest of the two types and the precisions of both sides. Only the
/// reference's values set its size. `overall` is the reference's extent in all cases, if that is known.
DefaultTolerance default_tolerance(const TensorInfo& output, Precision precision, const Reference& reference,
                                   const Extent& overall = {});

}  // namespace inferometer
