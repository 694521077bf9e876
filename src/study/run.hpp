#pragma once

#include <variant>

#include "core/results.hpp"
#include "study/check.hpp"

namespace inferometer {

struct RunSettings {
  CheckSettings check;
  TimingSettings timing;
  bool stops_at_any_failed_check = false;  ///< As the vendors' tools do.
};

/// Times the subject in fresh processes. If a check that the user asked for fails, nothing is timed: that check is the
/// result.
std::variant<RunResult, CheckResult> run(const Candidate& candidate, const RunSettings& settings,
                                         const StudyContext& context);

}  // namespace inferometer
