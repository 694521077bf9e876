#pragma once

#include "accuracy/criteria.hpp"
#include "core/compare_result.hpp"
#include "study/study.hpp"

namespace inferometer {

struct CompareSettings {
  DataSettings data;
  Criteria criteria;
  TimingSettings timing;
  double margin = 0.02;
  bool gate = false;

  static constexpr Nanoseconds usual_time_cap = std::chrono::seconds(5);
  /// For each subject.
  Nanoseconds time_cap() const { return timing.time.value_or(usual_time_cap); }
};

/// Compares the subjects' outputs over all cases, then times them side by side on those cases.
/// The first subject of each input size is the baseline for the others of that size.
CompareResult compare(const std::vector<Candidate>& candidates, const CompareSettings& settings,
                      const StudyContext& context);

}  // namespace inferometer
