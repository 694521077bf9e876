#include "study/compare/turn_plan.hpp"

#include <algorithm>
#include <numeric>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

// Short turns keep the two sides of a pair close in time, which is what cancels the machine's drift.
constexpr Nanoseconds shortest_turn = 1ms;
/// Up to this length, a turn has twice as many timed runs as lead runs, so that most of the time goes to measuring.
constexpr Nanoseconds longest_turn = 10ms;
/// A run that is longer than this is a whole turn.
constexpr Nanoseconds long_run = 10ms;
/// In a run that is longer than this, refilling the caches is too small a part to be worth trial turns.
constexpr Nanoseconds very_long_run = 50ms;
/// Instances neither start nor end at the same moment, which must weigh little in a turn.
constexpr Nanoseconds instances_turn = 60ms;
constexpr int trial_rounds = 5;
constexpr BlockRequest short_trial{.min_runs = 2, .max_runs = 10, .min_time = 15ms};
/// Weights that only just fit the last cache can take dozens of runs to come back into it.
constexpr BlockRequest long_trial{.min_runs = 2, .max_runs = 60, .min_time = 80ms};
/// A run that is within this factor of its turn's last runs has the caches to itself again.
constexpr double settled = 1.015;

using TrialTimes = std::vector<double>;

TrialTimes take_trial(ComparedSubject& subject, const BlockRequest& request) {
  TrialTimes times;
  subject.target->run(request, [&](const Block& block) {
    if (block.instance != 0) return;
    for (const Sample& sample : block.samples) times.push_back(static_cast<double>(sample.total_ns));
    subject.plan.works_alone = works_alone(block.cpu, block.thread_cpu);
  });
  subject.plan.run_time =
      std::min(subject.plan.run_time, Nanoseconds(static_cast<std::int64_t>(std::ranges::min(times))));
  return times;
}

/// How many runs it usually takes, after the others' turns, until one is as fast as the later ones.
std::uint64_t runs_to_settle(const std::vector<TrialTimes>& trials) {
  if (trials.empty()) return 0;
  for (std::size_t position = 0;; ++position) {
    std::vector<double> excesses;
    for (const TrialTimes& times : trials) {
      const auto so_far = std::span(times).first(std::min(position + 1, times.size()));
      // The fastest run is one of luck, which on a noisy machine takes dozens of runs to match.
      const double usual = median_of({times.end() - (std::ssize(times) + 2) / 3, times.end()});
      excesses.push_back(std::ranges::min(so_far) / usual);
    }
    if (median_of(excesses) <= settled) return position;
  }
}

/// Sets each subject's lead from rounds of these trial turns.
void try_turns(const GroupSubjects& subjects, std::vector<BlockRequest> requests, Timed timed) {
  std::vector<std::vector<TrialTimes>> trials(subjects.size());
  for (int round = 0; round < trial_rounds; ++round) {
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      requests[i].timed = timed;
      if (subjects[i]->plan.run_time > very_long_run) continue;
      subjects[i]->attempt([&] { trials[i].push_back(take_trial(*subjects[i], requests[i])); });
    }
  }
  for (std::size_t i = 0; i < subjects.size(); ++i) subjects[i]->plan.lead_runs = runs_to_settle(trials[i]);
}

/// Whether it was still getting faster in the second half of a short trial.
bool needs_long_trial(const TurnPlan& plan) {
  return plan.lead_runs > short_trial.max_runs / 2 ||
         (plan.lead_runs > 1 && plan.lead_runs * plan.run_time > short_trial.min_time / 2);
}

void find_leads(const GroupSubjects& subjects, Timed timed) {
  std::vector<BlockRequest> requests(subjects.size(), short_trial);
  try_turns(subjects, requests, timed);
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (needs_long_trial(subjects[i]->plan)) requests[i] = long_trial;
  }
  if (std::ranges::any_of(subjects, needs_long_trial, &ComparedSubject::plan)) try_turns(subjects, requests, timed);
}

/// Subjects that may end near each other get equal turns, so that what is left of cold caches weighs the same on both.
bool is_near(const ComparedSubject& subject, const ComparedSubject& baseline) {
  const auto [shorter, longer] = std::minmax(subject.plan.run_time, baseline.plan.run_time);
  return subject.is_alive() && baseline.is_alive() && longer <= 2 * shorter;
}

void equalise_leads(const GroupSubjects& subjects) {
  TurnPlan& baseline = subjects[0]->plan;
  for (int pass = 0; pass < 2; ++pass) {
    for (ComparedSubject* each : subjects) {
      if (is_near(*each, *subjects[0]))
        each->plan.lead_runs = baseline.lead_runs = std::max(each->plan.lead_runs, baseline.lead_runs);
    }
  }
}

std::uint64_t count_timed_runs(const TurnPlan& plan, Nanoseconds most_time, bool beside_instances) {
  const Nanoseconds run = std::max(plan.run_time, Nanoseconds(100));
  if (beside_instances) return std::max<std::int64_t>(instances_turn / run, run > 4 * instances_turn ? 1 : 2);
  if (plan.run_time > long_run) return 1;
  const Nanoseconds turn =
      std::clamp(run * static_cast<std::int64_t>(2 * plan.lead_runs + 1), shortest_turn, longest_turn);
  return std::max<std::int64_t>(2, std::min(turn, most_time) / run);
}

std::size_t median_case(const std::vector<double>& times) {
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  const auto middle = order.begin() + std::ssize(order) / 2;
  std::ranges::nth_element(order, middle, {}, [&](std::size_t i) { return times[i]; });
  return *middle;
}

}  // namespace

double time_one_run(Target& target, Timed timed, bool continues) {
  std::int64_t time = 0;
  target.run({.timed = timed, .watch_after = 0, .continues = continues},
             [&](const Block& block) { time = block.samples[0].total_ns - block.lost.count(); });
  return static_cast<double>(std::max<std::int64_t>(time, 1));
}

void plan_turns(const GroupSubjects& subjects, SharedCases& cases, const Job& job) {
  const Timed timed = job.timing.timed;
  // Only a stream's first case is sure to run from the model's first state.
  const auto trial_case = [&](const ComparedSubject& each) {
    return cases.is_stream() ? 0 : median_case(each.case_times);
  };
  for (ComparedSubject* each : subjects) {
    each->plan.run_time = Nanoseconds::max();
    each->attempt([&] {
      cases.feed(*each, trial_case(*each));
      take_trial(*each, *warmup_request(std::nullopt, timed));
    });
  }
  const bool rests = job.timing.pause > 0ns;  // a run after a rest is meant to be cold, so each is a turn
  if (!rests) find_leads(subjects, timed);

  for (ComparedSubject* each : subjects) {
    if (!each->is_alive()) continue;
    TurnPlan& plan = each->plan;
    const std::vector<double>& times = each->case_times;
    plan.run_time = std::chrono::round<Nanoseconds>(plan.run_time * (mean_of(times) / times[trial_case(*each)]));
    if (!rests && plan.run_time <= long_run) plan.lead_runs = std::max<std::uint64_t>(plan.lead_runs, 1);
  }
  if (rests) return;
  equalise_leads(subjects);
  if (cases.runs_in_sequence()) return;  // each case then has one timed run in a turn
  // Many cases get shorter turns, so that there is time for all of them.
  const Nanoseconds time_for_a_case = comparison_time(job) / 20 / static_cast<std::int64_t>(cases.size());
  for (ComparedSubject* each : subjects) {
    if (!each->is_alive()) continue;
    each->plan.timed_runs = is_near(*each, *subjects[0]) && !each->is_baseline
                                ? subjects[0]->plan.timed_runs
                                : count_timed_runs(each->plan, time_for_a_case, has_instances(subjects));
  }
}

}  // namespace inferometer
