#pragma once

#include "study/latency_recorder.hpp"
#include "study/study.hpp"

namespace inferometer {

/// How `run` divides its time among processes and cases.
class RunSchedule {
 public:
  static constexpr std::size_t usual_processes = 5;

  /// Steps of the cases' order, to be run in one go.
  struct Portion {
    std::uint64_t runs = 0;
    Nanoseconds time_limit = Nanoseconds::max();
  };

  /// How far the timed runs have come. The time includes the reading of their cases.
  struct Progress {
    std::size_t process = 0;
    std::uint64_t runs = 0;  ///< This count and `elapsed` cover the current process only.
    Nanoseconds elapsed{};
    std::uint64_t position = 0;  ///< In the cases' order.
  };

  /// With a rate, the budgets need `arrivals_needed`.
  RunSchedule(const TimingSettings& timing, std::size_t cases, bool is_stream, std::uint64_t arrivals_needed = 0);

  /// A language model's long request is many steps, so one is enough for a warm-up, and one more for a process.
  void expect_long_requests() { has_long_requests_ = true; }

  std::optional<BlockRequest> warmup() const;
  /// A further warm-up, on the cases after the first. There is none if the user has set the warm-up.
  std::optional<BlockRequest> warmup_on_cases() const;
  /// A process's timed runs, if there is one case.
  BlockRequest timed_runs() const;
  /// A process's next timed runs, if there are several cases: whole passes, or part of one if a pass takes too long.
  /// An empty result ends the process.
  std::optional<Portion> next_portion(const Progress& so_far);
  /// With a rate: for how long requests arrive in all, and for each process.
  Nanoseconds arrival_time() const;
  Nanoseconds arrival_slice() const;
  /// The number of processes is known beforehand only with a rate, or with exact counts.
  std::size_t planned_processes() const;
  /// `elapsed` is the time spent on all processes so far, loading included, and `timed` that on their timed runs.
  bool wants_process(const LatencyRecorder& so_far, Nanoseconds elapsed, Nanoseconds timed) const;
  /// Whether budgets of time get a further process, beyond those. It may make the later processes longer.
  bool extend_for_budgets(const LatencyRecorder& so_far, std::uint64_t runs_needed, bool are_settled,
                          Nanoseconds elapsed, Nanoseconds timed);
  /// Whether ending with this many processes is a cut that the user did not ask for.
  bool is_cut_short(std::size_t processes) const;

 private:
  /// Whether each process times other cases.
  bool is_spread() const { return is_spread_.value_or(false); }
  Nanoseconds first_pass_limit(const Progress& so_far) const;
  std::uint64_t further_passes(const Progress& so_far) const;

  TimingSettings timing_;
  std::size_t cases_;
  bool is_stream_;
  std::uint64_t arrivals_needed_;
  Nanoseconds budgets_slice_{};  ///< A process's share of the time that the budgets' runs take.
  Nanoseconds budgets_patience_;
  bool has_long_requests_ = false;
  std::size_t parts_;  ///< A pass may be divided into this many parts, one for each process.
  std::optional<bool> is_spread_;
};

}  // namespace inferometer
