#pragma once

#include "study/resolved_subject.hpp"

namespace inferometer {

/// Completes the signature of a subject whose model does not describe itself, as a Python function does not. The
/// inputs are like those of `lender`, if there is one and they go together, or else come from the data. A trial run
/// shows the outputs. Then `target`, which has only loaded the model, is replaced by a fresh one. Returns whether the
/// lender's inputs were taken. It does nothing for any other subject.
bool describe_by_trial(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data,
                       const ResolvedSubject* lender = nullptr);

}  // namespace inferometer
