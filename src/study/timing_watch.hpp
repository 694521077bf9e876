#pragma once

#include "measure/energy.hpp"
#include "measure/timing_loop.hpp"
#include "stats/patterns.hpp"
#include "stats/series.hpp"

namespace inferometer {

/// Watches the timed runs and the machine around them, for what would explain an odd figure.
class TimingWatch {
 public:
  /// `rests` says that there are pauses between the runs. `root` stands for "/" in tests.
  explicit TimingWatch(bool rests, fs::path root = "/") : rests_(rests), root_(std::move(root)), energy_(root_) {}

  /// Call this before each series of timed blocks.
  void resume();
  void add(const Block& block);
  /// Call it only where a process's runs all did the same work.
  void look_for_patterns();

  void add_notices(std::vector<Notice>& notices, const SubjectRecord& subject) const;
  /// For each run, if other work kept the subject from its CPU for a share of the time that matters.
  std::optional<double> mean_waiting_ms(std::span<const Notice> notices, const SubjectRecord& subject) const;
  std::optional<double> joules_per_run() const;

 private:
  void add_machine_notices(std::vector<Notice>& notices, const SubjectRecord& subject) const;
  void add_pattern_notices(std::vector<Notice>& notices) const;

  bool rests_;
  fs::path root_;
  EnergyMeter energy_;
  std::optional<double> joules_;
  Nanoseconds throttled_before_{};
  Nanoseconds throttled_{};
  std::uint64_t runs_ = 0;
  Nanoseconds span_{};
  Nanoseconds wall_{};  ///< Summed over the instances, like the next three.
  Nanoseconds busy_{};
  Nanoseconds set_up_{};
  Nanoseconds cpu_{};
  Nanoseconds thread_cpu_{};
  Nanoseconds queued_{};

  std::vector<double> earliest_ms_;  ///< The times of the current process's first runs.
  Series series_;
  std::vector<double> process_levels_ms_;
  std::vector<std::optional<double>> loose_trends_;
  std::vector<std::optional<double>> strict_trends_;
  std::vector<TwoModes> modes_;
};

}  // namespace inferometer
