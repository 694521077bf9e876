#include "stats/case_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

// A case stands out if its excess is a quarter of the margin of all cases' time. In mean times of a case, that is
// kept within these: less is noise, and with more, enough such cases to matter could all be missed.
constexpr double least_threshold = 0.1;
constexpr double greatest_threshold = 0.5;

/// How many thresholds each case's time lies above or below what the usual ratio gives.
std::vector<double> excesses(std::span<const double> subject, std::span<const double> baseline, double margin) {
  std::vector<double> values(subject.size());
  std::ranges::transform(subject, baseline, values.begin(), std::divides{});
  const double usual = median_of(values);
  const double threshold = mean_of(subject) * std::clamp(static_cast<double>(subject.size()) * margin / 4,
                                                         least_threshold, greatest_threshold);
  std::ranges::transform(subject, baseline, values.begin(),
                         [&](double ours, double theirs) { return (ours - usual * theirs) / threshold; });
  return values;
}

}  // namespace

std::vector<std::size_t> find_strata(const CaseTimes& times, double margin) {
  struct Largest {
    std::size_t subject = 0;
    double excess = 0;
  };
  std::vector<Largest> largest(times[0].size());
  for (std::size_t subject = 1; subject < times.size(); ++subject) {
    const std::vector<double> own = excesses(times[subject], times[0], margin);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (std::abs(own[i]) > std::abs(largest[i].excess)) largest[i] = {subject, own[i]};
    }
  }
  std::map<std::tuple<std::size_t, bool, int>, std::size_t> numbers;
  std::vector<std::size_t> strata(largest.size());
  for (std::size_t i = 0; i < strata.size(); ++i) {
    const auto [subject, excess] = largest[i];
    if (std::abs(excess) < 1) continue;
    const int powers_of_four = std::ilogb(excess) / 2;
    strata[i] = numbers.try_emplace({subject, excess > 0, powers_of_four}, numbers.size() + 1).first->second;
  }
  return strata;
}

double sampling_error(std::span<const double> subject, std::span<const double> baseline,
                      std::span<const std::size_t> strata, const std::vector<bool>& timed) {
  struct Stratum {
    double size = 0;
    double timed = 0;
    double sum = 0;
    double squares = 0;
  };
  const double ratio = mean_of(subject) / mean_of(baseline);
  std::vector<Stratum> all(std::ranges::max(strata) + 1);
  for (std::size_t i = 0; i < strata.size(); ++i) {
    const double residual = subject[i] - ratio * baseline[i];
    Stratum& stratum = all[strata[i]];
    ++stratum.size;
    stratum.timed += timed[i] ? 1 : 0;
    stratum.sum += residual;
    stratum.squares += residual * residual;
  }
  double variance = 0;
  for (const auto& [size, count, sum, squares] : all) {
    if (size < 2 || count == 0) continue;
    variance += size * (size / count - 1) * std::max(squares - sum * sum / size, 0.0) / (size - 1);
  }
  return std::sqrt(variance) / std::reduce(subject.begin(), subject.end());
}

CaseSampler::CaseSampler(std::vector<std::size_t> strata, std::uint64_t seed)
    : strata_(std::move(strata)), drawn_(strata_.size()), by_stratum_(std::ranges::max(strata_) + 1), random_(seed) {
  for (std::size_t i = 0; i < strata_.size(); ++i) {
    all_.cases.push_back(i);
    by_stratum_[strata_[i]].cases.push_back(i);
  }
}

std::size_t CaseSampler::take(Deck& deck) {
  if (deck.left == 0) {
    std::ranges::shuffle(deck.cases, random_);
    deck.left = deck.cases.size();
  }
  const std::size_t index = deck.cases[--deck.left];
  drawn_[index] = true;
  return index;
}

std::vector<Draw> CaseSampler::draw(std::size_t count) {
  std::vector<Draw> draws(count);
  std::vector<double> counts(by_stratum_.size());
  for (Draw& each : draws) {
    each.index = take(all_);
    ++counts[strata_[each.index]];
  }
  for (std::size_t stratum = 0; stratum < counts.size(); ++stratum) {
    if (counts[stratum] != 0 || by_stratum_[stratum].cases.empty()) continue;
    draws.push_back({.index = take(by_stratum_[stratum]), .extra = true});
    counts[stratum] = 1;
  }
  for (Draw& each : draws) {
    const std::size_t stratum = strata_[each.index];
    each.weight =
        static_cast<double>(by_stratum_[stratum].cases.size()) / static_cast<double>(strata_.size()) / counts[stratum];
  }
  return draws;
}

}  // namespace inferometer
