#include "stats/paired.hpp"

#include <algorithm>
#include <cmath>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

/// One unlucky process can fill its set with spikes, so they must show in several.
constexpr std::size_t spiky_sets_needed = 3;

/// A case is clearly worse if its ratio is this many times the total's, and surely half as far above it.
constexpr double worse_case = 1.25;
constexpr double case_confidence = 0.999;

constexpr std::array<std::size_t, 6> comparison_looks{5, 7, 10, 14, 20, 40};

}  // namespace

double weighted_mean(std::span<const Turn> turns) {
  double time = 0;
  double weight = 0;
  for (const Turn& turn : turns) {
    time += turn.weight * turn.mean;
    weight += turn.weight;
  }
  return time / weight;
}

void PairedTimes::Spikes::add_set(std::span<const Turn> subject_turns, std::span<const Turn> baseline_turns) {
  std::vector<double> slowest;
  for (const Turn& turn : baseline_turns) slowest.push_back(turn.slowest);
  // Without this floor, every round would be a spike of the baseline's against a faster subject.
  const double usual = median_of(std::move(slowest));
  std::uint64_t ours = 0;
  std::uint64_t theirs = 0;
  for (std::size_t round = 0; round < subject_turns.size(); ++round) {
    ours += subject_turns[round].slowest > factor * std::max(baseline_turns[round].slowest, usual) ? 1 : 0;
    theirs += baseline_turns[round].slowest > factor * std::max(subject_turns[round].slowest, usual) ? 1 : 0;
  }
  subject += ours;
  baseline += theirs;
  sets_with_more += ours > theirs ? 1 : 0;
}

bool PairedTimes::Spikes::are_more(double significance) const {
  if (subject <= 3 * baseline) return false;
  // The chance that the subject gets at least this many, if spikes fall on both sides alike.
  const auto all = static_cast<double>(subject + baseline);
  double chance = 0;
  for (std::uint64_t others = 0; others <= baseline; ++others) {
    const auto k = static_cast<double>(others);
    chance += std::exp(std::lgamma(all + 1) - std::lgamma(k + 1) - std::lgamma(all - k + 1) - all * std::log(2.0));
  }
  return chance < significance;
}

void PairedTimes::add_set(std::span<const Turn> subject, std::span<const Turn> baseline) {
  const std::size_t rounds = std::min(subject.size(), baseline.size());
  if (rounds == 0) return;
  subject = subject.first(rounds);
  baseline = baseline.first(rounds);
  Totals& set = sets_.emplace_back();
  for (std::size_t i = 0; i < rounds; ++i) {
    set.subject += subject[i].weight * subject[i].mean;
    set.baseline += baseline[i].weight * baseline[i].mean;
    cases_.resize(std::max(cases_.size(), subject[i].case_index + 1));
    CaseTotals& own = cases_[subject[i].case_index];
    own.times.subject += subject[i].mean;
    own.times.baseline += baseline[i].mean;
    ++own.rounds;
    const double log_ratio = std::log(subject[i].mean / baseline[i].mean);
    own.log_ratios += log_ratio;
    own.squared_log_ratios += log_ratio * log_ratio;
  }
  total_.subject += set.subject;
  total_.baseline += set.baseline;
  rounds_ += rounds;
  for (Spikes& spikes : spikes_) spikes.add_set(subject, baseline);
}

// The error of a ratio of sums follows from how each set's share of one sum differs from its share of the other.
std::optional<Interval> PairedTimes::interval(double confidence, double least_error) const {
  if (sets() < 2) return std::nullopt;
  double squares = 0;
  double squared_shares = 0;
  for (const Totals& set : sets_) {
    // A long set pulls the ratio towards itself, which hides a part of its own error.
    const double share = set.baseline / total_.baseline;
    squares += std::pow(set.subject / total_.subject - share, 2) / (1 - share);
    squared_shares += share * share;
  }
  const auto worth_in_equal_sets = static_cast<std::size_t>(std::max(std::round(1 / squared_shares), 2.0));
  const double factor =
      std::exp(student_factor(worth_in_equal_sets, confidence) * std::max(std::sqrt(squares), least_error));
  return Interval{ratio() / factor, ratio() * factor};
}

SlowRuns PairedTimes::slow_runs() const {
  const auto is_clear = [](const Spikes& each) {
    return each.are_more(0.001) && each.sets_with_more >= spiky_sets_needed;
  };
  const Spikes& shown = is_clear(spikes_.back()) ? spikes_.back() : spikes_.front();
  return {.mean_ratio = ratio(),
          .rounds = rounds_,
          .spikes = shown.subject,
          .baseline_spikes = shown.baseline,
          .worse = is_clear(shown)};
}

CaseRatio PairedTimes::case_ratio(std::size_t index, std::optional<double> confirmed) const {
  if (index >= cases_.size() || cases_[index].rounds == 0) return {};
  const CaseTotals& own = cases_[index];
  CaseRatio result{.ratio = own.times.subject / own.times.baseline, .rounds = own.rounds};
  if (result.ratio <= worse_case * ratio()) return result;
  result.worse = confirmed > worse_case * ratio();
  if (result.worse || own.rounds < 3) return result;
  const auto count = static_cast<double>(own.rounds);
  const double mean = own.log_ratios / count;
  const double error = std::sqrt(std::max(own.squared_log_ratios / count - mean * mean, 0.0) / (count - 1));
  result.worse = mean - student_factor(own.rounds, case_confidence) * error > std::log(std::sqrt(worse_case) * ratio());
  return result;
}

std::uint64_t rarest_seen(std::uint64_t runs) {
  return static_cast<std::uint64_t>(-1 / std::expm1(std::log(0.05) / static_cast<double>(runs)));
}

bool is_comparison_look(std::size_t sets) { return std::ranges::binary_search(comparison_looks, sets); }

// Each look shares most of its sets with the one before, so at 99% the six err together in at most 4.7% of comparisons.
// They overlap less at a higher confidence, where each therefore counts in full.
double sequential_confidence(std::size_t comparisons) {
  return shared_confidence(comparisons, comparisons <= 1 ? 5 : comparison_looks.size());
}

double shared_confidence(std::size_t comparisons, std::size_t looks) {
  return 1 - 0.05 / static_cast<double>(std::max<std::size_t>(comparisons, 1) * looks);
}

Speed speed_verdict(const std::optional<Interval>& ratio, double margin) {
  if (!ratio) return Speed::inconclusive;
  if (ratio->low > 1 + margin) return Speed::slower;
  if (ratio->high < 1 - margin) return Speed::faster;
  return ratio->low >= 1 - margin && ratio->high <= 1 + margin ? Speed::equivalent : Speed::inconclusive;
}

Gate speed_gate(const std::optional<Interval>& ratio, double margin) {
  if (ratio && ratio->high <= 1 + margin) return Gate::pass;
  return ratio && ratio->low > 1 + margin ? Gate::fail : Gate::undecided;
}

double distance_to_margin(double ratio, double margin) {
  return std::min(std::abs(std::log(ratio / (1 + margin))), std::abs(std::log(ratio / (1 - margin))));
}

std::optional<double> sets_needed_factor(double ratio, const Interval& interval, double margin) {
  const double half_width = std::log(interval.high / interval.low) / 2;
  const double factor = std::pow(half_width / distance_to_margin(ratio, margin), 2);
  return factor <= 400 ? std::optional(factor) : std::nullopt;
}

}  // namespace inferometer
