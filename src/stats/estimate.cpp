#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/binomial.hpp>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

/// A time or a size of zero has no logarithm.
double log_of(double value) { return std::log(std::max(value, 1e-9)); }

/// How far an interval reaches to either side of its value, in logarithms.
struct Reach {
  double down = 0;
  double up = 0;
};

Reach reach_by_runs(const Observed& figure) {
  if (!figure.by_runs) return {};
  const auto [low, high] = *figure.by_runs;
  return {low > 0 ? log_of(figure.value) - log_of(low) : HUGE_VAL, log_of(high) - log_of(figure.value)};
}

Interval around(double value, std::span<const double> logs, std::size_t short_ones, Reach least, double confidence) {
  constexpr std::size_t enough_processes = 5;
  const auto student =
      mean_interval(logs.subspan(logs.size() >= short_ones + enough_processes ? short_ones : 0), confidence);
  if (!student) return {0, HUGE_VAL};
  const double half_width = (student->high - student->low) / 2;
  return {value / std::exp(std::max(half_width, least.down)), value * std::exp(std::max(half_width, least.up))};
}

}  // namespace

// The number of values below the true quantile is binomial. Boost rounds both of its own quantiles outwards.
Interval quantile_interval(const Distribution& values, double fraction, double confidence) {
  const auto count = static_cast<double>(values.size());
  const boost::math::binomial below(count, fraction);
  const double tail = (1 - confidence) / 2;
  const double fewest = quantile(below, tail);
  const double first = cdf(below, fewest) <= tail ? fewest + 1 : fewest;
  const double last = quantile(complement(below, tail)) + 1;
  const auto at_rank = [&](double rank) { return values.quantile((rank - 1) / std::max(count - 1, 1.0)); };
  return {first >= 1 ? at_rank(first) : 0, last <= count ? at_rank(last) : HUGE_VAL};
}

Interval interval_of(const Observed& figure, double confidence) {
  std::vector<double> logs(figure.by_process.size());
  std::ranges::transform(figure.by_process, logs.begin(), log_of);
  return around(figure.value, logs, figure.short_processes, reach_by_runs(figure), confidence);
}

Interval interval_of_ratio(const Observed& subject, const Observed& baseline, double confidence) {
  std::vector<double> logs(std::min(subject.by_process.size(), baseline.by_process.size()));
  for (std::size_t i = 0; i < logs.size(); ++i)
    logs[i] = log_of(subject.by_process[i]) - log_of(baseline.by_process[i]);
  const Reach ours = reach_by_runs(subject);
  const Reach theirs = reach_by_runs(baseline);
  return around(std::exp(log_of(subject.value) - log_of(baseline.value)), logs,
                std::max(subject.short_processes, baseline.short_processes),
                {std::hypot(ours.down, theirs.up), std::hypot(ours.up, theirs.down)}, confidence);
}

std::uint64_t runs_for_percentile(double percent) {
  return static_cast<std::uint64_t>(std::ceil(1000 / std::min(percent, 100 - percent) - 1e-4));
}

}  // namespace inferometer
