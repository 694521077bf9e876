#pragma once

#include "inferometer/result.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// Times the cases in fresh processes. `target` may be null. If not, it was started at `start`, and has loaded the
/// model but not run it.
RunResult time_in_processes(ResolvedSubject& subject, Cases& cases, const Job& job, const StudyContext& context,
                            std::unique_ptr<Target> target, Clock::time_point start);

}  // namespace inferometer
