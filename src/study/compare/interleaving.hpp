#pragma once

#include <random>

#include "study/compare/group.hpp"
#include "study/compare/turn_taker.hpp"

namespace inferometer {

/// Times the subjects in sets of fresh processes. Within a set they take turns in random order, the others frozen.
class Interleaving {
 public:
  /// Every group must have its schedule, and every subject that is alive must be in a group.
  Interleaving(std::vector<ComparedSubject>& subjects, std::span<Group> groups, const Job& job,
               const BudgetJudge& budgets, const StudyContext& context);

  /// Runs sets until every verdict is in, or the time is up.
  void measure();

  double confidence() const { return confidence_; }
  std::size_t sets() const { return sets_; }
  /// Whether time spent waiting for a CPU is left out of the paired times.
  bool discounts_waiting() const { return discounts_waiting_; }
  /// The time that each subject has spent on the turns that are in the ratios, on average.
  Nanoseconds measured() const { return measured_; }
  /// The time that all have spent on lookouts, and on sets that were given up. --time does not limit it.
  Nanoseconds unpaired() const { return unpaired_; }

 private:
  void run_set();
  void start(ComparedSubject& subject);
  void warm_up(ComparedSubject& subject);
  TurnTaker turn_taker(ComparedSubject& subject) const;
  /// Gives each subject a turn on each of its group's next cases. Returns the most cases that a group had.
  std::size_t run_rounds(std::uint64_t turn_limit, bool is_repeat);
  bool is_set_full(Nanoseconds spent, std::size_t rounds) const;
  /// Whether the subject is behind with the runs that its budgets need by the second look.
  bool lacks_budget_runs(const ComparedSubject& subject) const;
  bool has_open_budget(const ComparedSubject& subject) const;
  void count_set();
  void end_set();
  Nanoseconds set_time() const;
  /// After this, a verdict no longer waits for more runs of a slow model.
  Nanoseconds telling_time() const;
  bool is_look() const;
  /// Whether more runs of it, rare slow ones included, could change nothing that matters.
  bool needs_no_times(const ComparedSubject& subject) const;
  bool has_verdict(const ComparedSubject& subject) const;
  /// Those of a subject and its baseline whose rare slow runs, if they have not been seen, could overturn its verdict.
  GroupSubjects sides_in_doubt(ComparedSubject& subject) const;
  /// Returns whether it found any.
  bool look_out_for_slow_runs();
  void start_again();
  bool is_decided(const ComparedSubject& subject) const;
  bool wants_set(Nanoseconds elapsed) const;

  std::vector<ComparedSubject>& subjects_;
  std::span<Group> groups_;
  const Job& job_;
  const BudgetJudge& budgets_;
  const StudyContext& context_;
  std::mt19937_64 random_;
  GroupSubjects turn_order_;
  Nanoseconds time_cap_;
  double confidence_;
  bool discounts_waiting_;
  /// Whether rare slow runs must show among the timed ones, which takes longer sets. Otherwise a lookout will do.
  bool times_rare_runs_;
  std::size_t started_sets_ = 0;
  std::size_t sets_ = 0;            ///< Those in the ratios.
  GroupSubjects awaiting_budgets_;  ///< As of the last look.
  Nanoseconds measured_{};
  Nanoseconds unpaired_{};
};

}  // namespace inferometer
