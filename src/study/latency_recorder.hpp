#pragma once

#include <map>

#include "inferometer/records/timing.hpp"
#include "measure/timing_loop.hpp"
#include "stats/estimate.hpp"
#include "stats/series.hpp"

namespace inferometer {

/// Gathers the timed blocks of one subject or case, process by process.
class LatencyRecorder {
 public:
  /// Of each sample. They differ where requests can wait.
  enum class Part { whole, service, queue };

  /// Only the recorder of a subject's overall latency needs a series.
  static LatencyRecorder without_series(Part part = Part::whole);

  /// Call this before the first block, for each percentile that will be asked for.
  void follow(double percent) { process_percentiles_ms_[percent]; }
  void add(const Block& block);
  void end_process();

  /// These cover the processes that have ended.
  const std::vector<double>& process_medians_ms() const { return process_medians_ms_; }
  std::uint64_t runs() const { return totals_.size(); }
  Latency summarise(Timed timed) const;
  double quantile_ms(double fraction) const { return totals_.quantile(fraction) / 1e6; }
  Observed mean_ms() const;
  Observed percentile_ms(double percent, double confidence) const;

  /// What all instances get done together, without our own work between the runs.
  double runs_per_s(std::size_t instances) const {
    return static_cast<double>(runs()) / to_ms(wall_ - set_up_ / static_cast<std::int64_t>(instances)) * 1000;
  }
  /// How long the runs took, counted once where instances ran together.
  Nanoseconds wall() const { return wall_; }
  /// The share of `wall` in which a calling thread waited for a CPU.
  double queued_share() const { return to_ms(queued_) / to_ms(wall_); }

 private:
  Part part_ = Part::whole;
  std::optional<Series> series_ = Series();
  Distribution this_process_;
  Distribution totals_;
  Distribution launches_;
  Distribution on_device_;
  std::vector<double> process_medians_ms_;
  std::vector<double> process_means_ms_;
  std::vector<std::uint64_t> process_runs_;
  std::map<double, std::vector<double>> process_percentiles_ms_;
  Nanoseconds wall_{};
  Nanoseconds set_up_{};
  Nanoseconds cpu_{};
  Nanoseconds queued_{};
};

/// A language model's first request of this length has warmed it up: the second is as fast as the later ones.
inline constexpr Nanoseconds long_request = std::chrono::milliseconds(100);

/// Three runs and 20 ms, or exactly `count` runs; nothing for a count of 0. Slow models get fewer runs.
std::optional<BlockRequest> warmup_request(std::optional<std::uint64_t> count, Timed timed);

}  // namespace inferometer
