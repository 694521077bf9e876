#pragma once

#include <functional>

#include "accuracy/criteria.hpp"
#include "accuracy/tolerance.hpp"

namespace inferometer {

/// One output of one case, and how it was computed.
struct Output {
  const TensorInfo* info;
  const Tensor* tensor;
  Precision precision;
};

/// Measures the output against a reference that fits it, and sets `passed` by the test of each element, unless a
/// requirement takes that test's place. `overall` gives the reference's extent in all cases; it is called only where
/// that could change the outcome, since it may have to read them all. `own_tolerance` is a stored case's.
OutputCheck test_elements(const Output& output, const Reference& reference, const Criteria& criteria, bool is_lifted,
                          std::optional<double> own_tolerance, const std::function<Extent()>& overall);

}  // namespace inferometer
