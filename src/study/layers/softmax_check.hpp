#pragma once

#include "accuracy/reference.hpp"

namespace inferometer {

/// An operator's operand and result on one side, in one run.
struct SoftmaxStep {
  Reference operand;
  Reference result;
};

/// Whether the subject's result is not the softmax of its own operand, though the baseline's is. A softmax can magnify
/// a small error greatly, so its own fault shows only in this way.
bool errs_by_itself(const SoftmaxStep& baseline, const SoftmaxStep& subject, bool have_one_layout);

}  // namespace inferometer
