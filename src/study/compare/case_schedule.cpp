#include "study/compare/case_schedule.hpp"

#include <algorithm>
#include <cmath>

#include "stats/intervals.hpp"
#include "study/compare/turn_plan.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// A turn of a stream has no lead runs, so it is long enough for its cold start not to count. Instances need as long.
constexpr Nanoseconds stream_turn = 50ms;
constexpr Nanoseconds sequence_turn = 10ms;
constexpr std::int64_t longest_sequence = 256;

/// A sample of this many shows its own spread. A smaller one can consist of like cases by chance.
constexpr std::ptrdiff_t telling_sample = 200;

/// What reading a case and handing it over costs each subject. The quickest of a few is free of stalls.
Nanoseconds feeding_time(const GroupSubjects& subjects, SharedCases& cases, const Testbed& testbed) {
  constexpr std::size_t tries = 3;
  if (cases.size() == 1 || cases.is_stream()) return {};
  Nanoseconds least = Nanoseconds::max();
  for (std::size_t i = 0; i < tries; ++i) {
    const auto start = testbed.now();
    for (ComparedSubject* each : subjects) {
      each->fed.reset();
      each->attempt([&] { cases.feed(*each, i * cases.size() / tries); });
    }
    least = std::min(least, (testbed.now() - start) / std::ssize(subjects));
  }
  return least;
}

Nanoseconds mean_round_time(const GroupSubjects& subjects, SharedCases& cases, Nanoseconds pause,
                            const Testbed& testbed) {
  const Nanoseconds feeding = feeding_time(subjects, cases, testbed);
  Nanoseconds total{};
  std::int64_t alive = 0;
  for (const ComparedSubject* each : subjects) {
    if (!each->is_alive()) continue;
    // Half of the turns have a further lead run, and so does one that changes a shape.
    const auto half_runs = static_cast<std::int64_t>(2 * (each->plan.lead_runs + each->plan.timed_runs) + 1);
    total += (each->plan.run_time + pause) * (cases.runs_in_sequence() ? 3 : half_runs) / 2;
    ++alive;
  }
  // Feeding counts twice, because asking for the runs costs about as much again.
  return 2 * feeding + total / std::max<std::int64_t>(alive, 1) + Nanoseconds(1);
}

std::vector<std::size_t> strata_of(const GroupSubjects& subjects, std::size_t cases, double margin) {
  if (!subjects[0]->is_alive()) return std::vector<std::size_t>(cases);
  CaseTimes times;
  for (const ComparedSubject* each : subjects) {
    if (each->is_alive()) times.push_back(each->case_times);
  }
  return find_strata(times, margin);
}

/// One run can meet a stall, and a case that stood out by chance would thin out the samples of those that really do.
std::vector<std::size_t> confirmed_strata(const GroupSubjects& subjects, SharedCases& cases, const Job& job) {
  const std::vector<std::size_t> suspected = strata_of(subjects, cases.size(), job.margin);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (suspected[index] == 0) continue;
    for (ComparedSubject* each : subjects) {
      each->attempt([&] {
        cases.feed(*each, index);
        for (int run = 0; run < 2; ++run) {
          each->case_times[index] = std::min(each->case_times[index], time_one_run(*each->target, job.timing.timed));
        }
      });
    }
  }
  return strata_of(subjects, cases.size(), job.margin);
}

}  // namespace

CaseSchedule::CaseSchedule(const GroupSubjects& subjects, SharedCases& cases, const Job& job, const Testbed& testbed)
    : size_(cases.size()),
      round_time_(mean_round_time(subjects, cases, job.timing.pause, testbed)),
      is_stream_(cases.is_stream()),
      stream_length_(size_) {
  if (cases.runs_in_sequence()) {
    sequence_length_ = std::clamp<std::int64_t>(
        (is_stream_ || has_instances(subjects) ? stream_turn : sequence_turn) / round_time_, 1, longest_sequence);
  }
  const TimingSettings& timing = job.timing;
  const double share_of_time = to_ms(round_time_) * static_cast<double>(size_) / to_ms(comparison_time(job));
  const std::size_t sets = timing.processes.value_or(share_of_time > 0.5 && size_ >= 10 ? 10 : 5);
  const bool each_set_has_time = share_of_time * static_cast<double>(timing.processes.value_or(10)) <= 1;
  if (is_stream_ && timing.time) {
    stream_length_ = std::clamp<std::size_t>(
        *timing.time / static_cast<std::int64_t>(timing.processes.value_or(5)) / round_time_, 1, size_);
  }
  if (!timing.runs && !is_stream_ && !each_set_has_time && size_ >= std::max<std::size_t>(sets, 2)) {
    // A budget is about all cases, so only a --time of the user's leaves some out.
    samples_ = share_of_time > 1 && (timing.time || std::ranges::none_of(job.budgets, &Budget::is_of_runs));
    sets_per_pass_ = samples_ ? 1 : sets;
  }
  sampler_.emplace(repeats() ? std::vector<std::size_t>(size_) : confirmed_strata(subjects, cases, job),
                   testbed.random_seed());
}

std::vector<Draw> CaseSchedule::next_cases(std::size_t set, Nanoseconds set_time) {
  if (is_stream_) {
    std::vector<Draw> in_order(stream_length_, {.weight = 1 / static_cast<double>(stream_length_)});
    for (std::size_t index = 0; index < stream_length_; ++index) in_order[index].index = index;
    return in_order;
  }
  if (samples_) return sampler_->draw(std::clamp<std::size_t>(set_time / round_time_, 1, size_));
  const std::size_t part = set % sets_per_pass_;
  return sampler_->draw(size_ * (part + 1) / sets_per_pass_ - size_ * part / sets_per_pass_);
}

double CaseSchedule::least_error(const ComparedSubject& subject, const ComparedSubject& baseline) const {
  if (stream_length_ < size_) {
    // The start of a stream is no random sample. The single runs of all its cases show how far off it is.
    const auto ratio_of_first = [&](std::size_t count) {
      return mean_of(std::span(subject.case_times).first(count)) / mean_of(std::span(baseline.case_times).first(count));
    };
    return std::abs(std::log(ratio_of_first(stream_length_) / ratio_of_first(size_)));
  }
  if (!samples_ || std::ranges::count(sampler_->drawn(), true) >= telling_sample) return 0;
  return sampling_error(subject.case_times, baseline.case_times, sampler_->strata(), sampler_->drawn());
}

}  // namespace inferometer
