#pragma once

#include "study/language/phase_recorder.hpp"
#include "study/process_summary.hpp"

namespace inferometer {

/// Without --time, a percentile gets the runs that it needs only if they take no longer than this.
inline constexpr Nanoseconds longest_budget_time = std::chrono::minutes(15);

/// What has been measured of one subject.
struct Evidence {
  const LatencyRecorder& latency;
  const PhaseRecorder& phases;
  std::span<const ProcessFacts> processes;
  Memory memory;
  std::span<const double> needed_peaks;  ///< What `probe_peaks` gave.
};

/// Judges the job's budgets by the intervals of the figures.
class BudgetJudge {
 public:
  /// The chance of a wrong verdict is shared among the budgets of all the subjects that are judged.
  BudgetJudge(const Job& job, std::size_t subjects);

  /// Refuses a budget for a figure that the subject does not have, and has the recorder keep what the others need.
  void prepare(const ResolvedSubject& subject, LatencyRecorder& latency) const;
  bool limits_memory() const;
  /// The timed runs that the budgets need, if each takes this long.
  std::uint64_t runs_needed(double run_ms) const;
  /// Whether more timing is of no use: a budget of time is missed, or all are met with the runs that they need.
  bool is_settled(const Evidence& subject, const Evidence* baseline = nullptr) const;
  /// Whether so many runs were over a percentile's limit that all the runs that it needs could not show it met.
  bool is_hopeless(const LatencyRecorder& latency) const;
  /// Only a relative budget needs the baseline.
  std::vector<BudgetCheck> judge(const Evidence& subject, const Evidence* baseline = nullptr) const;

 private:
  BudgetCheck judge(const Budget& budget, const Evidence& subject, const Evidence* baseline) const;
  Observed observe(const Budget& budget, const Evidence& evidence) const;
  Interval interval_of_peak(const Evidence& evidence) const;
  std::string explain_doubt(const Budget& budget, const BudgetCheck& check, const Evidence& subject) const;

  const Job& job_;
  double confidence_;
};

/// Repeats a fresh process that `start_lean` starts, and that gives its peak once it has run every case. No peak is
/// less than the steady memory of the `timed` processes, which alone ran long enough to show a leak.
std::vector<double> probe_peaks(const Memory& timed, const StudyContext& context,
                                const std::function<std::uint64_t()>& in_lean_process);

/// Makes the budgets of this verdict undecided, since the figures may not be those of the user's work.
void withdraw(std::span<BudgetCheck> budgets, BudgetVerdict verdict, const std::string& doubt);

/// Does that if the cases that were timed cannot speak for all: the start of a stream never can, and a random sample
/// only for a percentile.
void withdraw_partial(std::span<BudgetCheck> checks, std::span<const Budget> budgets, std::size_t timed_cases,
                      std::size_t cases, bool is_stream);

/// Does that for a limit on latency that only the waiting for a CPU may have exceeded.
void withdraw_crowded(std::span<BudgetCheck> checks, std::span<const Budget> budgets, const Latency& latency,
                      const std::optional<GenerationRecord>& generation);

/// Does that if generated values steer the work, or the runtime's build is a slow one.
void withdraw_unsound(std::span<BudgetCheck> budgets, const SubjectRecord& subject, const std::string& steering);

}  // namespace inferometer
