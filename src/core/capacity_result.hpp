#pragma once

#include "core/records.hpp"

namespace inferometer {

/// "p99=50ms"
struct LatencyBound {
  double percent = 0;
  double ms = 0;
};

struct CapacityStep {
  Traffic traffic;
  Latency latency;           ///< From each arrival.
  double percentile_ms = 0;  ///< The bound's own.
  bool held = false;         ///< The rate was held, and the bound too.
  bool confirms = false;     ///< It tried the answer again, in a fresh process.
};

struct CapacityResult {
  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  std::size_t instances = 1;
  LatencyBound bound;
  double most_per_s = 0;                ///< Back to back, with no bound.
  double rate_per_s = 0;                ///< The highest that held, in a fresh process too; 0 if none did.
  std::optional<double> failing_per_s;  ///< The lowest above it that did not.
  std::vector<CapacityStep> steps;
  std::vector<Notice> notices;
};

}  // namespace inferometer
