#pragma once

#include <array>
#include <span>
#include <vector>

#include "inferometer/records/compare.hpp"

namespace inferometer {

/// One subject's turn in a round: a few runs in a row.
struct Turn {
  double mean = 0;
  double slowest = 0;
  std::size_t case_index = 0;
  double weight = 1;  ///< How much of the work its case stands for.
};

double weighted_mean(std::span<const Turn> turns);

/// A subject against its baseline, from turns taken side by side. Rounds within one set of processes share those
/// processes' luck, so each set counts as one observation.
class PairedTimes {
 public:
  /// The turns of one set, round by round.
  void add_set(std::span<const Turn> subject, std::span<const Turn> baseline);

  std::size_t sets() const { return sets_.size(); }
  /// Of total times, so that a rare slow run counts by what it costs. These need at least one set.
  double ratio() const { return total_.subject / total_.baseline; }
  /// `least_error` is a relative standard error that is known from elsewhere.
  std::optional<Interval> interval(double confidence, double least_error = 0) const;
  SlowRuns slow_runs() const;
  /// Leaves the name empty. `confirmed` is the case's ratio in earlier runs that were repeated because it stood out.
  CaseRatio case_ratio(std::size_t index, std::optional<double> confirmed = {}) const;

 private:
  /// Rounds in which one side's slowest run was `factor` times both the other's and the baseline's usual slowest.
  struct Spikes {
    double factor;
    std::uint64_t subject = 0;
    std::uint64_t baseline = 0;
    std::size_t sets_with_more = 0;

    void add_set(std::span<const Turn> subject_turns, std::span<const Turn> baseline_turns);
    bool are_more(double significance) const;
  };

  struct Totals {
    double subject = 0;
    double baseline = 0;
  };

  struct CaseTotals {
    Totals times;
    std::uint64_t rounds = 0;
    double log_ratios = 0;
    double squared_log_ratios = 0;
  };

  std::vector<Totals> sets_;
  Totals total_;
  std::vector<CaseTotals> cases_;
  std::uint64_t rounds_ = 0;
  /// The host's own small spikes would drown a subject's rare large ones in a single count.
  std::array<Spikes, 2> spikes_{{{1.25}, {3}}};
};

/// An interval cannot allow for slow runs that never occurred. If one run in a hundred is slow, this many runs miss all
/// of them in fewer than one comparison in a thousand.
inline constexpr std::uint64_t telling_runs = 700;

/// After so many runs, an event that comes once in this many, or more often, has been seen with a chance of 95%.
std::uint64_t rarest_seen(std::uint64_t runs);

/// Whether a comparison may end after this many sets: after 5, 7, 10, 14, 20 and 40.
bool is_comparison_look(std::size_t sets);

/// The confidence of each interval at which `comparisons` of them, over all those looks, all hold at 95%.
double sequential_confidence(std::size_t comparisons);

/// The confidence of each interval at which `comparisons` of them, each looked at `looks` times, all hold at 95%.
double shared_confidence(std::size_t comparisons, std::size_t looks);

Speed speed_verdict(const std::optional<Interval>& ratio, double margin);

/// Passes if the interval ends at or below 1 + margin, and fails if it starts above.
Gate speed_gate(const std::optional<Interval>& ratio, double margin);

/// On a logarithmic scale, to the nearer of 1 + margin and 1 - margin.
double distance_to_margin(double ratio, double margin);

/// How many times the present number of sets would bring the interval clear of the margin, if the ratio stays where it
/// is. Nothing if it is so near the margin that no reasonable number would.
std::optional<double> sets_needed_factor(double ratio, const Interval& interval, double margin);

}  // namespace inferometer
