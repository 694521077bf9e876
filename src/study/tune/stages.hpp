#pragma once

#include "study/study.hpp"

// These are the measurements that both searches of `tune` are made of.

namespace inferometer {

inline constexpr Nanoseconds usual_tune_time = std::chrono::seconds(30);

/// Those of --require, and the --bound as one more.
std::vector<Budget> budgets_of_search(const Job& job);

/// Times the candidate on its own, as `run` does, with no check of its outputs.
RunResult run_candidate(const SubjectSettings& candidate, Job job, const std::string& stage,
                        const StudyContext& context);

/// What `run` says of the budgets for this candidate, with the runs that they need. A failure goes to its `entry`, or
/// is thrown if that is null.
std::vector<BudgetCheck> check_budgets(const SubjectSettings& candidate, CompareEntry* entry, const Job& job,
                                       const StudyContext& context);

/// Compares the subjects as a stage of a search. Throws if the others cannot be checked against the first.
CompareResult compare_candidates(const Job& job, const std::string& stage, const StudyContext& context);

/// A screening only ranks the candidates. Its ratios can be off by a factor of two on a busy machine.
void withdraw_ratio(CompareEntry& entry);

Notice cut_short_notice(std::size_t untried);

}  // namespace inferometer
