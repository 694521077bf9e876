#pragma once

#include "study/resolved_subject.hpp"

namespace inferometer {

/// Settles what a subject's files leave open, before its cases can be opened: the signature of a model that does not
/// describe itself, or the prompts and lengths of one that generates. `target` has only loaded the model, and may be
/// replaced.
void complete_subject(ResolvedSubject& subject, std::unique_ptr<Target>& target, const DataSettings& data);

}  // namespace inferometer
