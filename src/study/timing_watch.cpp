#include "study/timing_watch.hpp"

#include <algorithm>

#include "core/cpus.hpp"
#include "core/text.hpp"
#include "stats/intervals.hpp"
#include "study/timing_notices.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t runs_kept = 4096;
constexpr double throttled_share = 0.01;
constexpr double spinning_share = 0.25;
/// Shorter rests cost CPU time of their own.
constexpr Nanoseconds least_rest = 500us;
/// Chance makes four parts rise in one process now and then, but not in nearly all, nor eight parts in one.
constexpr std::size_t few_parts = 4;
constexpr std::size_t many_parts = 8;
constexpr std::size_t enough_processes = 3;

bool is_nearly_all(std::size_t count, std::size_t total) { return count != 0 && count * 5 >= total * 4; }

std::optional<double> shared_trend(std::span<const std::optional<double>> trends) {
  for (const bool rising : {true, false}) {
    std::vector<double> alike;
    for (const auto& trend : trends) {
      if (trend && (*trend > 1) == rising) alike.push_back(*trend);
    }
    if (is_nearly_all(alike.size(), trends.size())) return median_of(alike);
  }
  return std::nullopt;
}

Notice drift_notice(double trend, std::string_view during) {
  return {"drifting", trend > 1
                          ? format("the runs got steadily slower {}, by {:.0f}%, so the figures depend on how long you "
                                   "measure. Look for heat, or for state that grows in the model.",
                                   during, (trend - 1) * 100)
                          : format("the runs got steadily faster {}, by {:.0f}%, so they had not settled. Give a "
                                   "longer --warmup.",
                                   during, (1 - trend) * 100)};
}

}  // namespace

void TimingWatch::resume() {
  energy_.take_joules();
  throttled_before_ = throttled_time(root_);
}

void TimingWatch::add(const Block& block) {
  if (const auto joules = energy_.take_joules()) joules_ = joules_.value_or(0) + *joules;
  const Nanoseconds throttled = throttled_time(root_);
  throttled_ += throttled - std::exchange(throttled_before_, throttled);
  runs_ += block.samples.size();
  span_ += block.span;
  wall_ += block.wall;
  set_up_ += block.set_up;
  cpu_ += block.cpu;
  thread_cpu_ += block.thread_cpu;
  queued_ += block.queued;
  for (const Sample& sample : block.samples) {
    const Nanoseconds service(sample.total_ns - sample.waited_ns);
    busy_ += service;
    if (block.instance != 0) continue;
    series_.add(0, to_ms(service));
    if (earliest_ms_.size() < runs_kept) earliest_ms_.push_back(to_ms(service));
  }
}

void TimingWatch::look_for_patterns() {
  if (earliest_ms_.empty()) return;
  std::vector<double> best_ms;
  for (const Stretch& stretch : series_.stretches()) best_ms.push_back(stretch.min_ms);
  process_levels_ms_.push_back(median_of(best_ms));
  loose_trends_.push_back(steady_trend(best_ms, few_parts));
  strict_trends_.push_back(steady_trend(best_ms, many_parts));
  if (const auto modes = find_two_modes(earliest_ms_)) modes_.push_back(*modes);
  earliest_ms_.clear();
  series_ = {};
}

void TimingWatch::add_notices(std::vector<Notice>& notices, const SubjectRecord& subject) const {
  add_machine_notices(notices, subject);
  // Waiting for a CPU makes patterns of its own, and has been named as the cause.
  if (queued_ < wall_ * busy_share) add_pattern_notices(notices);

  const Nanoseconds idle = wall_ - busy_;
  const Nanoseconds spare_cpu = cpu_ - busy_ * subject.settings.threads.in_force();
  if (rests_ && idle > least_rest * runs_ && idle > wall_ / 5 && spare_cpu > idle * spinning_share) {
    notices.push_back(
        {"threads_spin",
         format(
             "the runtime kept at least {:.1f} CPUs busy between runs: its threads spin while they wait. "
             "That is in the CPU time, and takes CPUs from other work. {}.",
             to_ms(spare_cpu) / to_ms(idle),
             subject.settings.options.contains("spinning") ? "Try --option spinning=within_runs" : "Try --threads 1")});
  }
}

void TimingWatch::add_machine_notices(std::vector<Notice>& notices, const SubjectRecord& subject) const {
  if (throttled_ > span_ * throttled_share) {
    notices.push_back(
        {"cpu_throttled", format("the CPU quota of {:.3g} stopped this container's processes for {} during {} of timed "
                                 "runs, which slows the mean and the tail. Raise the quota, or use fewer threads.",
                                 cpu_quota(root_).value_or(0), format_ms(to_ms(throttled_)), format_ms(to_ms(span_)))});
  } else if (mean_waiting_ms(notices, subject)) {
    notices.push_back(
        {"busy_machine", format("the model waited for a CPU {:.0f}% of the time, which is in all its figures. Stop "
                                "other work, or choose free cores with --cpus.",
                                to_ms(queued_) / to_ms(wall_) * 100)});
  }
}

void TimingWatch::add_pattern_notices(std::vector<Notice>& notices) const {
  const std::size_t processes = process_levels_ms_.size();
  if (const auto within = shared_trend(processes >= enough_processes ? loose_trends_ : strict_trends_)) {
    notices.push_back(drift_notice(*within, "within each process"));
  } else if (const auto across = steady_trend(process_levels_ms_, many_parts)) {
    notices.push_back(drift_notice(*across, "from process to process"));
  }
  if (is_nearly_all(modes_.size(), processes)) {
    const TwoModes& modes = modes_.front();
    notices.push_back(
        {"two_modes",
         format("the runs keep switching between about {} and, for {:.0f}% of them, {}. The median hides one "
                "of the two, so read the mean and the percentiles. --samples shows the pattern, and "
                "--cpus with a single kind of core may end it.",
                format_ms(modes.fast), modes.slow_share * 100, format_ms(modes.slow))});
  }
}

std::optional<double> TimingWatch::mean_waiting_ms(std::span<const Notice> notices,
                                                   const SubjectRecord& subject) const {
  const bool is_alone = subject.is_one_cpu_thread() && works_alone(cpu_, thread_cpu_) &&
                        std::ranges::count(notices, "too_many_threads", &Notice::code) == 0 &&
                        std::ranges::count(notices, "helper_processes", &Notice::code) == 0;
  if (!is_alone || queued_ <= wall_ * busy_share) return std::nullopt;
  // Some of the waiting falls between the runs, so what counts is how far the runs exceed their work.
  const double work_ms = to_ms(wall_ - set_up_) * (1 - to_ms(queued_) / to_ms(wall_));
  return std::max(to_ms(busy_) - work_ms, 0.0) / static_cast<double>(runs_);
}

std::optional<double> TimingWatch::joules_per_run() const {
  if (!joules_) return std::nullopt;
  return *joules_ / static_cast<double>(runs_);
}

}  // namespace inferometer
