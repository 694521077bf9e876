#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inferometer/records/timing.hpp"

namespace inferometer {

double mean_of(std::span<const double> values);
double median_of(std::vector<double> values);

/// How many standard errors, estimated from `count` values, an interval reaches to either side.
double student_factor(std::size_t count, double confidence);

/// Student's interval for the mean of independent values; nothing for fewer than two.
std::optional<Interval> mean_interval(std::span<const double> values, double confidence);

/// A 95% interval for a subject's median time. Runs within a process are correlated and share an offset, so only the
/// processes count as independent. It is widened for the machine's drift, and where needed to hold the median of all
/// runs. `spread` is their p90 over their p10.
std::optional<Interval> median_interval(std::span<const double> process_medians, double pooled_median, double spread);

/// Whether the median is known well enough to stop: to 2%, from at least five processes.
bool has_converged(std::span<const double> process_medians);

/// Whether to look at the result after this many processes: at 5, 10, 20, 40 and so on. Looking after each one would
/// stop on lucky streaks, with intervals that are too narrow.
bool is_planned_look(std::size_t processes);

}  // namespace inferometer
