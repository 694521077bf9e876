#pragma once

#include "study/study.hpp"

namespace inferometer {

inline constexpr Nanoseconds usual_comparison_time = std::chrono::seconds(5);

/// Whoever asks for layers, and sets no gate, is waiting for those.
inline constexpr Nanoseconds comparison_time_with_layers = std::chrono::seconds(1);

/// The cap on the time for each subject.
inline Nanoseconds comparison_time(const Job& job) {
  return job.timing.time.value_or(job.layers && !job.gate ? comparison_time_with_layers : usual_comparison_time);
}

/// Compares the subjects' outputs over all cases, then times them side by side on those cases.
/// The first subject of each input size is the baseline for the others of that size.
CompareResult compare(const Job& job, const StudyContext& context);

}  // namespace inferometer
