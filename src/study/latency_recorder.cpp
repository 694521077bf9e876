#include "study/latency_recorder.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "stats/intervals.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr double ns_per_ms = 1e6;
constexpr std::array percents{10.0, 50.0, 90.0, 95.0, 99.0, 99.9};
constexpr std::size_t histogram_bins = 16;

}  // namespace

LatencyRecorder LatencyRecorder::without_series(Part part) {
  LatencyRecorder recorder;
  recorder.part_ = part;
  recorder.series_.reset();
  return recorder;
}

void LatencyRecorder::add(const Block& block) {
  for (const Sample& sample : block.samples) {
    const auto part_of = [&](std::int64_t ns) {
      return part_ == Part::whole ? ns : part_ == Part::service ? ns - sample.waited_ns : sample.waited_ns;
    };
    this_process_.add(part_of(sample.total_ns));
    launches_.add(part_of(sample.launch_ns));
    if (sample.device_ns != 0 && part_ != Part::queue) on_device_.add(sample.device_ns);
    if (series_) series_->add(process_medians_ms_.size(), static_cast<double>(sample.total_ns) / ns_per_ms);
  }
  wall_ += block.span;
  set_up_ += block.set_up;
  cpu_ += block.cpu;
  queued_ += block.queued;
}

void LatencyRecorder::end_process() {
  if (this_process_.size() == 0) return;
  process_medians_ms_.push_back(this_process_.median() / ns_per_ms);
  process_runs_.push_back(this_process_.size());
  process_means_ms_.push_back(this_process_.mean() / ns_per_ms);
  for (auto& [percent, values] : process_percentiles_ms_)
    values.push_back(this_process_.quantile(percent / 100) / ns_per_ms);
  totals_.add(std::exchange(this_process_, {}));
}

Observed LatencyRecorder::mean_ms() const { return {totals_.mean() / ns_per_ms, process_means_ms_}; }

Observed LatencyRecorder::percentile_ms(double percent, double confidence) const {
  const Interval ns = quantile_interval(totals_, percent / 100, confidence);
  const auto reaches_it = [&](std::uint64_t runs) { return runs * 10 >= runs_for_percentile(percent); };
  return {totals_.quantile(percent / 100) / ns_per_ms,
          percent == 50 ? process_medians_ms_ : process_percentiles_ms_.at(percent),
          Interval{ns.low / ns_per_ms, ns.high / ns_per_ms},
          static_cast<std::size_t>(std::ranges::find_if(process_runs_, reaches_it) - process_runs_.begin())};
}

Latency LatencyRecorder::summarise(Timed timed) const {
  // A few stalls must not squeeze all other runs into the first bin.
  const double histogram_end =
      std::min(totals_.quantile(0.99), std::lerp(totals_.quantile(0), totals_.quantile(0.9), 3));
  Latency latency{.timed = timed,
                  .runs = totals_.size(),
                  .processes = process_medians_ms_.size(),
                  .converged = part_ != Part::queue && has_converged(process_medians_ms_),
                  .median_ms = totals_.median() / ns_per_ms,
                  .mean_ms = totals_.mean() / ns_per_ms,
                  .min_ms = totals_.quantile(0) / ns_per_ms,
                  .max_ms = totals_.quantile(1) / ns_per_ms,
                  .median_launch_ms = launches_.median() / ns_per_ms,
                  .mean_cpu_ms = to_ms(cpu_) / static_cast<double>(launches_.size()),
                  .process_medians_ms = process_medians_ms_,
                  .histogram = {histogram_end / ns_per_ms, totals_.histogram(histogram_end, histogram_bins)}};
  // Most requests may not wait at all, and a median of nothing has no interval on a logarithmic scale.
  if (part_ != Part::queue) {
    const double spread = std::max(totals_.quantile(0.9), 1.0) / std::max(totals_.quantile(0.1), 1.0);
    latency.median_interval_ms = median_interval(process_medians_ms_, latency.median_ms, spread);
  }
  if (on_device_.size() != 0) latency.median_device_ms = on_device_.median() / ns_per_ms;
  if (series_) latency.series = series_->stretches();
  if (const auto stddev = totals_.stddev()) latency.stddev_ms = *stddev / ns_per_ms;
  for (const double percent : percents) {
    const std::string key = format("{}", percent);
    latency.percentiles_ms.emplace_back(key, totals_.quantile(percent / 100) / ns_per_ms);
    if (latency.runs < runs_for_percentile(percent)) latency.rough_percentiles.push_back(key);
  }
  return latency;
}

std::optional<BlockRequest> warmup_request(std::optional<std::uint64_t> count, Timed timed) {
  if (count == 0U) return std::nullopt;
  if (count) return BlockRequest{.min_runs = *count, .timed = timed};
  return BlockRequest{.min_runs = 3, .max_runs = 1000, .min_time = 20ms, .max_time = 500ms, .timed = timed};
}

}  // namespace inferometer
