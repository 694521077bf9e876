#pragma once

#include "study/compare/case_schedule.hpp"

namespace inferometer {

/// A baseline, the subjects that are compared with it, and their cases.
struct Group {
  Members members;
  SharedCases cases;
  Criteria criteria;                     ///< With the names of these members' outputs.
  std::vector<std::string> case_names;   ///< Empty for a plain inference.
  std::optional<CaseSchedule> schedule;  ///< Once the turns are planned.

  Contender& baseline() const { return *members[0]; }

  /// For a member's ratio to the baseline, which is alive.
  std::optional<Interval> interval(const Contender& member, double confidence) const {
    return member.against_baseline.interval(confidence, schedule->least_error(member, baseline()));
  }
};

}  // namespace inferometer
