#pragma once

#include <cmath>

#include "study/study.hpp"

namespace inferometer {

/// A screening is this uncertain.
inline constexpr double near_the_leader = 1.12;

/// One candidate of the search for throughput: a step on a ladder of batches.
struct Rung {
  SubjectSettings candidate;
  std::size_t ladder = 0;
  std::size_t step = 0;
  std::optional<CompareEntry> entry;  ///< From its last measurement.
  std::vector<BudgetCheck> budgets;
  bool is_ruled_out = false;
  bool had_second_look = false;

  std::size_t cpus() const { return entry->subject.instances * entry->subject.settings.threads.in_force(); }
  bool has_run() const { return entry && !entry->error; }
  /// Its items in a second; 0 if it cannot win.
  double rate() const { return has_run() && !is_ruled_out ? entry->items_per_s.value_or(0) : 0; }
  /// Runs that are twice as long must do 1% more to be worth it.
  double merit() const { return rate() == 0 ? 0 : rate() / std::pow(1.01, std::log2(entry->latency.median_ms)); }
};

using Ladder = std::vector<Rung>;

/// Finds the best few candidates by brief runs, without timing all. It does not look at their outputs.
class BatchScreening {
 public:
  /// Screens the default, whose failure is thrown, and the first rung of each ladder.
  BatchScreening(Job job, const StudyContext& context);
  BatchScreening(const BatchScreening&) = delete;
  BatchScreening& operator=(const BatchScreening&) = delete;

  /// With the open sizes that were chosen for the default.
  const Job& job() const { return job_; }
  /// The job's first subject, as it was given.
  Rung& default_rung() { return *default_; }
  /// Climbs the ladders that are near the best at the smallest batch, and then those that are so at the best batch.
  /// Call it again after ruling candidates out.
  void explore();
  /// Those that can win, the best first.
  std::vector<Rung*> ranking();
  /// For a rung that breaks a budget, as the larger batches on its ladder would too.
  void rule_out_from(const Rung& rung);
  /// Wrong outputs come from the model, the runtime or its options, so other counts and sizes would give them too.
  void rule_out_like(Rung& unsound);
  /// For a model whose outputs change with its batch.
  void rule_out_other_batches(Rung& unsound);
  /// The default comes first.
  std::vector<const Rung*> measured() const;
  std::vector<Notice> notices() const;

 private:
  void keep_open_sizes();
  void screen(Rung& rung);
  void climb(Ladder& ladder, bool to_the_top);
  void climb_near_best_at(std::size_t step);
  bool may_catch_up(const Ladder& ladder, const Rung& leader) const;
  void look_again(Rung& rung, const Rung& leader);

  Job job_;
  const StudyContext& context_;
  std::vector<Budget> budgets_;
  Nanoseconds screening_left_;
  std::vector<Ladder> ladders_;
  bool has_given_sizes_ = false;
  Rung* default_ = nullptr;
  std::set<const Rung*> untried_;
  std::optional<Notice> open_sizes_;  ///< It says which sizes were chosen for the default.
};

}  // namespace inferometer
