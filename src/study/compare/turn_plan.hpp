#pragma once

#include "study/compare.hpp"
#include "study/compare/shared_cases.hpp"

namespace inferometer {

/// Lets the members, whose workers have run every case, take a few trial turns, and from those sets each one's
/// TurnPlan.
void plan_turns(const Members& members, SharedCases& cases, const CompareSettings& settings);

/// In nanoseconds, less any time that the machine kept the run from its CPU.
double time_one_run(Worker& worker, Timed timed, bool continues = false);

}  // namespace inferometer
