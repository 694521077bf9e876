#include "study/compare/verdicts.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "result/budgets.hpp"
#include "stats/intervals.hpp"
#include "study/timing_notices.hpp"

namespace inferometer {
namespace {

/// An interval wider than this says nothing of how near the margin the ratio is.
constexpr double hopeless_width = 1.5;

void explain_doubt(ComparedSubject& subject, const PhaseRatio& unsure, const Job& job, Nanoseconds measured) {
  const double margin = job.margin;
  CompareEntry& entry = subject.entry;
  if (!unsure.ratio_interval) {
    entry.doubt = "one set of processes gives no interval; use --processes 5 or more";
    return;
  }
  const double queued = subject.latency.queued_share();
  const auto factor = sets_needed_factor(unsure.ratio, *unsure.ratio_interval, margin);
  const std::string cause = queued > busy_share ? format("it waited for a CPU {:.0f}% of the time", queued * 100)
                            : subject.against_baseline.sets() < 5 ? "there were few sets of processes"
                                                                  : "its processes differed among themselves";
  if (!factor && unsure.ratio_interval->high > unsure.ratio_interval->low * hopeless_width) {
    entry.doubt =
        format("the interval is far too wide to tell, as {}; try a quieter machine, or a much longer --time", cause);
    return;
  }
  if (!factor) {
    entry.doubt = format(
        "the interval crosses the {:.3g}% margin, and the ratio is so near it that more time is "
        "unlikely to help; choose another --margin",
        margin * 100);
    return;
  }
  const double spent_s = to_ms(measured) / 1000;
  const double needed_s = std::max(*factor, 1.5) * spent_s;
  entry.more_time_s = needed_s - spent_s;
  const auto sets_needed =
      static_cast<long>(needed_s / spent_s * static_cast<double>(subject.against_baseline.sets())) + 1;
  const std::string remedy = job.timing.is_exact() ? format("--processes {}", sets_needed)
                                                   : format("--time {}s", static_cast<long>(needed_s) + 1);
  entry.doubt =
      format("the interval crosses the {:.3g}% margin, as {}; about {} more for each subject should settle it ({})",
             margin * 100, cause, format_number(*entry.more_time_s) + " s", remedy);
}

std::vector<CaseRatio> compare_cases(const ComparedSubject& subject, const Group& group) {
  std::vector<CaseRatio> cases;
  for (std::size_t index = 0; index < group.case_names.size(); ++index) {
    const double single_runs = subject.case_times[index] / group.baseline().case_times[index];
    const auto confirmed = group.schedule->stands_out(index) ? std::optional(single_runs) : std::nullopt;
    cases.push_back(subject.against_baseline.case_ratio(index, confirmed));
    cases.back().name = group.case_names[index];
    cases.back().shapes = group.cases.shapes(index);
    if (cases.back().rounds == 0) cases.back().ratio = single_runs;
  }
  return cases;
}

void note_throughput(ComparedSubject& subject, const Group& group) {
  CompareEntry& entry = subject.entry;
  entry.items_per_run = group.cases.items_per_run(subject);
  for (const double ns : subject.set_run_ns) entry.set_items_per_s.push_back(entry.items_per_run / ns * 1e9);
  const double run_ms = subject.instances() == 1 ? entry.latency.mean_ms : mean_of(subject.set_run_ns) / 1e6;
  entry.items_per_s = entry.items_per_run / run_ms * 1000;
}

}  // namespace

void judge_budgets(ComparedSubject& subject, const Group& group, const BudgetJudge& judge, const Job& job) {
  CompareEntry& entry = subject.entry;
  const Evidence baseline = group.baseline().evidence();
  entry.budgets = judge.judge(subject.evidence(), &baseline);
  withdraw_partial(entry.budgets, job.budgets, subject.timed_cases.size(), group.cases.size(), group.cases.is_stream());
  if (subject.waits_only_for_others() && subject.latency.queued_share() > busy_share &&
      job.timing.pause == Nanoseconds{})
    withdraw_crowded(entry.budgets, job.budgets, entry.latency, entry.generation);
  withdraw_unsound(entry.budgets, entry.subject, subject.is_baseline ? subject.outputs.steering : entry.steering);
  if (std::ranges::count(entry.budgets, BudgetUnit::ratio, &BudgetCheck::unit) != 0)
    withdraw_unsound(entry.budgets, group.baseline().entry.subject, "");
  for (const BudgetVerdict verdict : {BudgetVerdict::met, BudgetVerdict::missed}) {
    if (entry.agreement.shares_weights) withdraw(entry.budgets, verdict, "it may not have run on its own weights");
  }
  const auto verdict = verdict_of(entry.budgets);
  if (entry.gate && verdict > BudgetVerdict::met)
    entry.gate = std::max(*entry.gate, verdict == BudgetVerdict::missed ? Gate::fail : Gate::undecided);
}

void give_verdicts(ComparedSubject& subject, const Group& group, const Interleaving& timing, const Job& job) {
  const ComparedSubject& baseline = group.baseline();
  CompareEntry& entry = subject.entry;
  entry.subject = subject.resolved->record();
  entry.latency = subject.latency.summarise(job.timing.timed);
  if (entry.generation) subject.phases.summarise(*entry.generation, job.timing.timed);
  entry.load = summarise_load(subject.processes);
  note_throughput(subject, group);
  entry.could_miss_one_in = subject.could_miss_one_in();
  if (subject.is_baseline) {
    entry.speed = Speed::baseline;
    entry.ratio = 1;
    entry.ratio_interval = {1, 1};
    return;
  }
  if (!baseline.is_alive()) {
    entry.doubt = "the baseline failed";
    return;
  }
  entry.ratio = subject.against_baseline.ratio();
  entry.ratio_interval = group.interval(subject, timing.confidence());
  entry.speed = speed_verdict(entry.ratio_interval, job.margin);
  entry.slow_runs = subject.against_baseline.slow_runs();
  entry.slow_runs->worse |= entry.speed == Speed::slower;
  entry.cases = compare_cases(subject, group);
  const std::vector<PhaseRatio> phases = group.phase_ratios(subject, timing.confidence(), job.margin);
  if (!phases.empty()) entry.first_token_ratio = phases[0];
  if (phases.size() > 1) entry.per_token_ratio = phases[1];
  const auto unsure = std::ranges::find(phases, Speed::inconclusive, &PhaseRatio::speed);
  if (entry.speed == Speed::inconclusive) {
    explain_doubt(subject, {*entry.ratio, entry.ratio_interval}, job, timing.measured());
  } else if (unsure != phases.end()) {
    explain_doubt(subject, *unsure, job, timing.measured());
    entry.doubt =
        format("for the {}, {}", unsure == phases.begin() ? "first token" : "later tokens", std::string(entry.doubt));
  }
  entry.steering = subject.outputs.steering.empty() ? baseline.outputs.steering : subject.outputs.steering;
  if (!job.gate) return;
  entry.gate = std::max({entry.agreement.gate, group.gate_on_speed(subject, timing.confidence(), job.margin),
                         entry.steering.empty() ? Gate::pass : Gate::undecided});
  const bool is_slow_build =
      !(entry.subject.runtime.lacks_instructions + baseline.resolved->record().runtime.lacks_instructions).empty();
  if (is_slow_build) entry.gate = std::max(entry.agreement.gate, Gate::undecided);
  if (entry.agreement.shares_weights) entry.gate = Gate::undecided;  // not even the time is the model's own
}

}  // namespace inferometer
