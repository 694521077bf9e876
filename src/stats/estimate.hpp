#pragma once

#include "inferometer/records/timing.hpp"
#include "stats/distribution.hpp"

// The intervals that budgets are judged by. An end for which too little was measured is 0 or infinite.

namespace inferometer {

/// One figure of a subject.
struct Observed {
  double value = 0;                ///< Of all processes together.
  std::vector<double> by_process;  ///< The same figure, of each alone.
  /// For a quantile: where it lies if all runs are independent. Few runs leave it uncertain, even if all are alike.
  std::optional<Interval> by_runs;
  /// For a quantile: so many of the first processes had too few runs to reach it, and say little of it.
  std::size_t short_processes = 0;
};

/// The two of the values between which the true quantile lies, whatever their distribution.
Interval quantile_interval(const Distribution& values, double fraction, double confidence);

/// Student's on the logarithms, from how the processes differ, and at least as wide as `by_runs`.
Interval interval_of(const Observed& figure, double confidence);

/// The same for the ratio of two figures whose processes ran side by side, in pairs.
Interval interval_of_ratio(const Observed& subject, const Observed& baseline, double confidence);

/// How many runs put ten beyond the percentile, so that it is not rough.
std::uint64_t runs_for_percentile(double percent);

}  // namespace inferometer
