#pragma once

#include "study/compare/group.hpp"

namespace inferometer {

/// Gives the subjects that generate one plan if they have one vocabulary, and any other its own. It comes before the
/// group's cases are opened.
void plan_generations(const GroupSubjects& subjects, const Job& job);

/// Takes the place of the output pass if the baseline generates. All subjects go through every case together, each fed
/// the baseline's tokens, and their logits are compared as they arrive. The timed runs then get those tokens too.
void run_token_pass(Group& group, const StudyContext& context);

}  // namespace inferometer
