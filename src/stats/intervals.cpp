#include "stats/intervals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

namespace inferometer {
namespace {

constexpr std::size_t first_look = 5;
constexpr double precise_enough = 0.02;
/// A command's processes share the state of the machine, which changes over seconds. On shared hosts the median then
/// moves between commands by up to this share of the runs' own spread.
constexpr double drift_share = 0.4;
/// A wider spread than this allows for is the workload's, as when its cases differ.
constexpr double most_drift = 0.05;

std::optional<Interval> log_interval(std::span<const double> times) {
  std::vector<double> logs;
  logs.reserve(times.size());
  for (const double time : times) logs.push_back(std::log(time));
  return mean_interval(logs, 0.95);
}

}  // namespace

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

double student_factor(std::size_t count, double confidence) {
  return quantile(boost::math::students_t(static_cast<double>(count - 1)), (1 + confidence) / 2);
}

std::optional<Interval> mean_interval(std::span<const double> values, double confidence) {
  if (values.size() < 2) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double half_width = student_factor(values.size(), confidence) * std::sqrt(squares / (count - 1) / count);
  return Interval{mean - half_width, mean + half_width};
}

std::optional<Interval> median_interval(std::span<const double> process_medians, double pooled_median, double spread) {
  const auto logs = log_interval(process_medians);
  if (!logs) return std::nullopt;
  const double centre = std::midpoint(logs->low, logs->high);
  const double reach = std::hypot(logs->high - centre, std::min(drift_share * std::log(spread), most_drift));
  return Interval{std::min(std::exp(centre - reach), pooled_median), std::max(std::exp(centre + reach), pooled_median)};
}

bool has_converged(std::span<const double> process_medians) {
  if (process_medians.size() < first_look) return false;
  const Interval logs = *log_interval(process_medians);
  return (logs.high - logs.low) / 2 <= precise_enough;
}

bool is_planned_look(std::size_t processes) {
  return processes % first_look == 0 && std::has_single_bit(processes / first_look);
}

}  // namespace inferometer
