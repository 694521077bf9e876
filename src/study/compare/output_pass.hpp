#pragma once

#include "study/compare/group.hpp"

namespace inferometer {

/// Runs every case on the subjects, which have targets. Fills in each one's inputs, the differences from the baseline's
/// outputs, its other OutputFindings and its `case_times`, and the group's case names. A fault in the data or the
/// criteria is thrown.
void run_output_pass(Group& group, Timed timed, const StudyContext& context);

/// Notes as unstable the outputs of the target's last run, on the first case, that are not those of the output pass.
void recheck_outputs(ComparedSubject& subject, const Criteria& criteria);

/// Fills in the figures, but not the verdict.
void take_summary(AgreementRecord& agreement, const CheckSummary& summary);

/// The outputs under their names, for others to be compared with.
std::vector<Reference> as_references(const ResolvedSubject& subject, std::vector<Tensor> outputs);

}  // namespace inferometer
