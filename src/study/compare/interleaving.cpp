#include "study/compare/interleaving.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "stats/intervals.hpp"
#include "study/compare/agreement.hpp"
#include "study/compare/lookout.hpp"
#include "study/compare/output_pass.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_sets = 40;
constexpr std::size_t short_sets = 10;
/// Each subject's time in a set. Identical processes differ, so time goes to more sets before it goes to longer ones.
constexpr Nanoseconds usual_set_time = 50ms;
constexpr std::size_t usual_rounds = 8;
constexpr std::size_t quick_rounds = 4;
/// An interval needs this many sets, so a slow model gets them even beyond the usual cap.
constexpr std::size_t fewest_sets = 3;
/// A subject that is this much slower need not wait for the baseline's rare runs.
constexpr double far_slower = 1.25;
constexpr std::size_t most_padding = 4096;

/// Waiting cannot be shared out among the phases of a request.
bool all_work_alone(const std::vector<ComparedSubject>& subjects) {
  return std::ranges::all_of(subjects, [](const ComparedSubject& each) {
    return !each.is_alive() || (each.waits_only_for_others() && !each.entry.generation);
  });
}

/// Each subject but a baseline has an interval, and one that generates has another for each phase.
std::size_t count_intervals(const std::vector<ComparedSubject>& subjects) {
  std::size_t count = 0;
  for (const ComparedSubject& each : subjects)
    count += each.is_baseline ? 0 : each.entry.generation ? 1 + each.phase_turns.size() : 1;
  return count;
}

/// A lookout repeats one case, back to back, on one instance. That must be what the turns do too. With several CPU
/// threads, it would take every stall of one of them for a slow run of the model's.
bool can_look_out(std::span<const Group> groups, const Job& job) {
  const auto is_plain = [](const ComparedSubject* each) {
    return !each->is_alive() ||
           (!each->entry.generation && (each->waits_only_for_others() || each->entry.subject.device != "cpu"));
  };
  const auto takes_plain_turns = [&](const Group& group) {
    return group.schedule->repeats() && !group.cases.runs_in_sequence() && !has_instances(group.subjects) &&
           std::ranges::all_of(group.subjects, is_plain);
  };
  return !job.timing.is_exact() && job.timing.pause == 0ns && job.budgets.empty() &&
         std::ranges::all_of(groups, takes_plain_turns);
}

/// What unseen slow runs may add to either side: too little to carry the ratio over a margin, or to make it misleading.
double tolerable_share(double ratio, const Job& job) {
  return std::min(job.gate ? std::abs(std::log(ratio / (1 + job.margin))) : distance_to_margin(ratio, job.margin),
                  0.02);
}

/// If every process were timed from the same run on, a run that is slow every nth time would fall alike in all of them.
/// The ratio would then be wrong, and the sets would agree on it. So each set starts later than the one before.
std::uint64_t runs_to_skip(const ComparedSubject& subject, std::size_t set, Nanoseconds longest_period) {
  constexpr std::int64_t short_periods = 12;
  const Nanoseconds run = std::max(subject.plan.run_time, Nanoseconds(100));
  const std::uint64_t range = std::max<std::uint64_t>(
      subject.first_slow_run, std::max(longest_period / run, std::clamp<std::int64_t>(1s / run, 2, short_periods)));
  // Five sets spread over the range, and each also moves one run on within every period that divides 12.
  const std::uint64_t stride = range / (5 * short_periods) * short_periods + 1;
  return set * stride % range;
}

/// The time for each subject in which half of the short sets can make the runs that the budgets need, untimed ones
/// included. It is none if that would be too long.
Nanoseconds time_for_budgets(const std::vector<ComparedSubject>& subjects, const BudgetJudge& budgets,
                             Nanoseconds pause) {
  double ms = 0;
  for (const ComparedSubject& each : subjects) {
    if (!each.is_alive()) continue;
    const TurnPlan& plan = each.plan;
    const double share_timed =
        static_cast<double>(plan.timed_runs) / static_cast<double>(plan.lead_runs + plan.timed_runs + 1);
    const double run_ms = to_ms(plan.run_time + pause);
    ms = std::max(ms, run_ms * static_cast<double>(budgets.runs_needed(run_ms)) / share_timed);
  }
  return ms > 2 * to_ms(longest_budget_time) ? 0ns : from_ms(2 * ms);
}

}  // namespace

Interleaving::Interleaving(std::vector<ComparedSubject>& subjects, std::span<Group> groups, const Job& job,
                           const BudgetJudge& budgets, const StudyContext& context)
    : subjects_(subjects),
      groups_(groups),
      job_(job),
      budgets_(budgets),
      context_(context),
      random_(context.testbed.random_seed()),
      time_cap_(job.timing.time.value_or(
          std::max(comparison_time(job), time_for_budgets(subjects, budgets, job.timing.pause)))),
      confidence_(job.timing.is_exact() ? shared_confidence(count_intervals(subjects), 1)
                                        : sequential_confidence(count_intervals(subjects))),
      // Waiting is known only for a whole turn, so it cannot be shared out among the cases of a sequence.
      discounts_waiting_(all_work_alone(subjects) &&
                         std::ranges::none_of(groups, [](const Group& each) { return each.cases.runs_in_sequence(); })),
      times_rare_runs_(!can_look_out(groups, job)) {}

void Interleaving::measure() {
  const auto start = context_.testbed.now();
  do {
    run_set();
  } while (std::ranges::any_of(subjects_, &ComparedSubject::is_alive) && wants_set(context_.testbed.now() - start));
}

void Interleaving::run_set() {
  context_.progress(format("timing: set {} of fresh processes", ++started_sets_));
  turn_order_.clear();
  for (const Group& group : groups_)
    turn_order_.insert(turn_order_.end(), group.subjects.begin(), group.subjects.end());
  std::ranges::shuffle(turn_order_, random_);
  for (ComparedSubject* each : turn_order_) each->attempt([&] { start(*each); });
  // Loading one subject empties the others' caches, which would slow their first turns alone.
  for (ComparedSubject* each : turn_order_) each->attempt([&] { warm_up(*each); });

  const auto alive = std::max<std::int64_t>(std::ranges::count_if(subjects_, &ComparedSubject::is_alive), 1);
  const auto start = context_.testbed.now();
  const auto spent = [&] { return (context_.testbed.now() - start) / alive; };
  if (const auto& exact_runs = job_.timing.runs) {
    std::uint64_t turn_limit = *exact_runs;  // exact counts need turns of one length
    for (const ComparedSubject& each : subjects_) {
      if (each.is_alive()) turn_limit = std::min(turn_limit, each.plan.timed_runs);
    }
    for (std::uint64_t done = 0; done < *exact_runs; done += turn_limit) {
      run_rounds(std::min(turn_limit, *exact_runs - done), done != 0);
    }
  } else {
    for (std::size_t rounds = 0, played = 1; played != 0 && (rounds == 0 || !is_set_full(spent(), rounds));) {
      rounds += played = run_rounds(UINT64_MAX, rounds != 0);
    }
  }
  measured_ += spent();
  count_set();
  const bool starts_again = !times_rare_runs_ && is_look() && look_out_for_slow_runs();
  end_set();
  if (starts_again) start_again();
}

TurnTaker Interleaving::turn_taker(ComparedSubject& subject) const {
  return {subject,  groups_[subject.group].cases, job_.timing,
          context_, subject.processes.size() - 1, discounts_waiting_};
}

void Interleaving::start(ComparedSubject& subject) {
  Group& group = groups_[subject.group];
  subject.start(random_() % most_padding);
  group.cases.feed(subject, 0);
  ProcessFacts& facts = subject.processes.emplace_back();
  subject.target->run({.timed = job_.timing.timed}, [&](const Block& block) {
    if (block.instance == 0) facts.first_run_ms = to_ms(Nanoseconds(block.samples[0].total_ns));
    turn_taker(subject).pass_on(group.cases.name(0), "first", block, block.samples);
  });
  // Later cases' resizes are no part of loading.
  facts.status = subject.resolved->read_status(*subject.target);
  // The first set gives the memory figure, which a copy of the outputs would raise.
  if (subject.processes.size() > 1 && !subject.outputs.of_first_case.empty()) recheck_outputs(subject, group.criteria);
}

void Interleaving::warm_up(ComparedSubject& subject) {
  const auto run = [&](BlockRequest request) {
    request.timed = job_.timing.timed;
    subject.target->run(request, [&](const Block& block) {
      turn_taker(subject).pass_on(groups_[subject.group].cases.name(0), "warmup", block, block.samples);
    });
  };
  if (const auto& count = job_.timing.warmup) {
    if (*count != 0) run({.min_runs = *count});
    return;
  }
  if (!subject.entry.generation || subject.processes.back().first_run_ms <= to_ms(long_request))
    run({.min_runs = 2, .min_time = 10ms, .max_time = 100ms});
  // A lookout shows the longer periods.
  const std::uint64_t more = runs_to_skip(subject, sets_, times_rare_runs_ ? 2 * usual_set_time : 0ns);
  if (more != 0) run({.min_runs = more});
}

std::size_t Interleaving::run_rounds(std::uint64_t turn_limit, bool is_repeat) {
  std::vector<std::vector<Draw>> draws;
  std::size_t rounds = 0;
  std::size_t most_cases = 0;
  for (Group& group : groups_) {
    const bool plays = !is_repeat || group.schedule->repeats();
    const Nanoseconds sample_time = std::max(set_time(), std::min(time_cap_ / 20, usual_set_time * 5));
    draws.push_back(plays ? group.schedule->next_cases(sets_, sample_time) : std::vector<Draw>{});
    const std::size_t length = group.schedule->sequence_length().value_or(1);
    rounds = std::max(rounds, (draws.back().size() + length - 1) / length);
    most_cases = std::max(most_cases, draws.back().size());
  }
  for (std::size_t round = 0; round < rounds; ++round) {
    std::ranges::shuffle(turn_order_, random_);
    // In turns of one length, a run that is slow every nth time could always fall among the untimed ones.
    const bool longer_lead = random_() % 2 == 0;
    for (ComparedSubject* each : turn_order_) {
      const auto length = groups_[each->group].schedule->sequence_length();
      const std::size_t first = round * length.value_or(1);
      if (first >= draws[each->group].size()) continue;
      const auto rest = std::span(draws[each->group]).subspan(first);
      each->attempt([&] {
        const TurnTaker taker = turn_taker(*each);
        if (length) return taker.take_sequence(rest.first(std::min(*length, rest.size())));
        taker.take_turn(rest[0], std::min(each->plan.timed_runs, turn_limit), longer_lead);
      });
    }
  }
  return most_cases;
}

bool Interleaving::is_set_full(Nanoseconds spent, std::size_t rounds) const {
  const auto planned_sets = static_cast<int>(job_.timing.processes.value_or(short_sets));
  if (spent < set_time()) return false;
  if (spent >= time_cap_ / planned_sets) return true;
  if (std::ranges::any_of(awaiting_budgets_, [&](const ComparedSubject* each) { return lacks_budget_runs(*each); }))
    return false;
  if (!times_rare_runs_) return rounds >= quick_rounds;
  // Each of the planned sets has its share of the runs or the time that a verdict waits for.
  const bool has_runs = std::ranges::all_of(subjects_, [&](const ComparedSubject& each) {
    return !each.is_alive() || (each.timed_runs - each.earlier_runs) * planned_sets >= telling_runs;
  });
  return rounds >= usual_rounds && (has_runs || spent >= telling_time() / planned_sets);
}

bool Interleaving::lacks_budget_runs(const ComparedSubject& subject) const {
  const std::size_t long_sets = std::min(sets_ + 1, short_sets) - short_sets / 2;
  return subject.is_alive() &&
         subject.timed_runs * (short_sets / 2) < budgets_.runs_needed(subject.latency.mean_ms().value) * long_sets;
}

bool Interleaving::has_open_budget(const ComparedSubject& subject) const {
  const Group& group = groups_[subject.group];
  if (job_.budgets.empty() || !subject.is_alive() || !group.is_budgeted(subject)) return false;
  if (job_.gate && subject.entry.agreement.gate == Gate::fail) return false;
  const Evidence baseline = group.baseline().evidence();
  return !budgets_.is_settled(subject.evidence(), &baseline);
}

void Interleaving::count_set() {
  for (ComparedSubject* each : turn_order_) {
    if (each->is_alive()) each->count_set(groups_[each->group].baseline());
  }
  ++sets_;
}

void Interleaving::end_set() {
  for (ComparedSubject* subject : turn_order_) {
    ComparedSubject& each = *subject;
    each.turns.clear();
    each.phase_turns = {};
    const bool is_first = each.processes.size() == 1;
    each.attempt([&] {
      // A GPU may be throttled or shared in any set.
      if (is_first || each.entry.subject.device != "cpu") each.resolved->read_status(*each.target);
      if (is_first) {
        const std::uint64_t peak_of_all_cases = each.entry.memory.peak_bytes;
        each.entry.memory = each.target->memory();
        each.entry.memory.peak_bytes = std::max(each.entry.memory.peak_bytes, peak_of_all_cases);
      }
      // A model may go wrong only once it has run many times.
      Group& group = groups_[each.group];
      if ((is_first || each.watched_runs != 0) && !each.outputs.of_first_case.empty() && !group.cases.is_stream()) {
        group.cases.run_once(each, 0, job_.timing.timed);
        recheck_outputs(each, group.criteria);
      }
      each.processes.back().unload_ms = to_ms(each.target->unload());
      each.target.reset();
    });
  }
  for (const Group& group : groups_) judge_agreement(group.subjects, group.criteria);
  // The first look shows a budget that is far off, which then costs no more time.
  if (job_.budgets.empty() || !is_planned_look(sets_)) return;
  awaiting_budgets_ = turn_order_;
  std::erase_if(awaiting_budgets_, [&](const ComparedSubject* each) { return !has_open_budget(*each); });
}

Nanoseconds Interleaving::set_time() const {
  if (const auto& processes = job_.timing.processes) {
    return job_.timing.time ? time_cap_ / static_cast<int>(*processes) : usual_set_time;
  }
  const Nanoseconds usual = std::min(usual_set_time, time_cap_ / 5);
  return sets_ < (times_rare_runs_ ? short_sets : 2 * short_sets)
             ? usual
             : std::max(usual, (time_cap_ - measured_) / static_cast<int>(most_sets - sets_));
}

Nanoseconds Interleaving::telling_time() const { return std::min(time_cap_, usual_comparison_time) / 2; }

// Long sets make the looks overlap less, and budgets have shared their risk among fewer.
bool Interleaving::is_look() const { return times_rare_runs_ ? is_planned_look(sets_) : is_comparison_look(sets_); }

bool Interleaving::needs_no_times(const ComparedSubject& subject) const {
  const Group& group = groups_[subject.group];
  if (subject.is_baseline || !subject.is_alive() || !group.baseline().is_alive()) return true;
  if (job_.gate && subject.entry.agreement.gate == Gate::fail) return true;
  const auto interval = group.interval(subject, confidence_);
  return interval && interval->low > far_slower + job_.margin && (job_.gate || !subject.entry.generation);
}

bool Interleaving::has_verdict(const ComparedSubject& subject) const {
  const Group& group = groups_[subject.group];
  const double margin = job_.margin;
  if (job_.gate) return group.gate_on_speed(subject, confidence_, margin) != Gate::undecided;
  return speed_verdict(group.interval(subject, confidence_), margin) != Speed::inconclusive &&
         std::ranges::count(group.phase_ratios(subject, confidence_, margin), Speed::inconclusive,
                            &PhaseRatio::speed) == 0;
}

GroupSubjects Interleaving::sides_in_doubt(ComparedSubject& subject) const {
  ComparedSubject& baseline = groups_[subject.group].baseline();
  const Speed speed = speed_verdict(groups_[subject.group].interval(subject, confidence_), job_.margin);
  if (speed == Speed::slower) return {&baseline};
  // Slow runs of the baseline's cannot close the gate, so it does not wait for those of a slow model.
  const bool is_slow = runs_to_wait_for(baseline.plan.run_time, telling_time()) < telling_runs;
  if (speed != Speed::equivalent || (job_.gate && is_slow)) return {&subject};
  return {&subject, &baseline};
}

bool Interleaving::look_out_for_slow_runs() {
  GroupSubjects judged = turn_order_;
  std::erase_if(judged, [&](const ComparedSubject* each) { return needs_no_times(*each); });
  if (!std::ranges::all_of(judged, [&](const ComparedSubject* each) { return has_verdict(*each); })) return false;
  for (ComparedSubject* each : judged) {
    ComparedSubject& baseline = groups_[each->group].baseline();
    for (ComparedSubject* side : sides_in_doubt(*each)) {
      if (side->watched_runs != 0 || !each->is_alive() || !baseline.is_alive()) continue;
      context_.progress("looking for rare slow runs of " + side->entry.subject.label);
      const auto start = context_.testbed.now();
      Lookout lookout(turn_taker(*side), turn_taker(side == each ? baseline : *each), telling_time());
      const auto found = lookout.find_slow_runs(tolerable_share(each->against_baseline.ratio(), job_));
      unpaired_ += context_.testbed.now() - start;
      side->first_slow_run = found.value_or(0);
      if (found) return true;
    }
  }
  return false;
}

// The sets so far may all have ended before the first slow run, and would water its cost down.
void Interleaving::start_again() {
  for (ComparedSubject& each : subjects_) each.forget_pairs();
  unpaired_ += std::exchange(measured_, {}) * std::ssize(subjects_);
  sets_ = 0;
  times_rare_runs_ = true;
}

bool Interleaving::is_decided(const ComparedSubject& subject) const {
  if (needs_no_times(subject)) return true;
  if (!has_verdict(subject)) return false;
  // With short sets, the lookouts have vouched for it.
  const auto has_runs = [&](const ComparedSubject& side) {
    // Slow runs that a lookout found get as many chances to show as `telling_runs` gives to one in a hundred.
    return side.timed_runs * 100 >= telling_runs * side.first_slow_run &&
           (side.timed_runs >= telling_runs || measured_ >= telling_time());
  };
  return !times_rare_runs_ || (has_runs(subject) && has_runs(groups_[subject.group].baseline()));
}

bool Interleaving::wants_set(Nanoseconds elapsed) const {
  const TimingSettings& timing = job_.timing;
  if (sets_ == 0) return true;
  if (timing.is_exact()) return sets_ < timing.processes.value_or(1);
  std::size_t step = 1;
  bool decided = is_look() && awaiting_budgets_.empty();
  for (const Group& group : groups_) {
    step = std::lcm(step, group.schedule->sets_per_pass());
    for (const ComparedSubject* subject : group.subjects) decided = decided && is_decided(*subject);
  }
  if (sets_ % step != 0) return true;
  if (sets_ == most_sets || decided) return false;
  if (sets_ < fewest_sets && !timing.time) return true;
  // Loading is not measuring, but a user will not wait for it for ever.
  const bool loading_too_long =
      sets_ >= 5 && elapsed > 6 * std::max(time_cap_, usual_comparison_time) * std::ssize(subjects_);
  return !loading_too_long &&
         measured_ * static_cast<int>(sets_ + step) / static_cast<int>(sets_) <= time_cap_ + time_cap_ / 10;
}

}  // namespace inferometer
