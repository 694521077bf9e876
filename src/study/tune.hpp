#pragma once

#include "study/compare.hpp"

namespace inferometer {

struct Tuning {
  CompareResult result;  ///< Its `command` is left to the caller.
  SubjectSettings winner;
};

/// Searches runtimes, thread counts and runtime options for the fastest subject whose outputs agree with those of the
/// first subject as it stands.
Tuning tune_latency(const Job& job, const StudyContext& context);

/// Looks for the batch, instances, threads and runtime that get the most items done in a second, within the budgets.
Tuning tune_throughput(const Job& job, const StudyContext& context);

}  // namespace inferometer
