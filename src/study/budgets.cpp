#include "study/budgets.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "measure/memory.hpp"
#include "stats/intervals.hpp"
#include "stats/paired.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Budgets are looked at after 5, 10, 20 and 40 processes, or where the time runs out.
constexpr std::size_t budget_looks = 4;
/// A mean waits this long at most for the runs that would show a rare slow one.
constexpr Nanoseconds time_for_mean = 20s;

std::uint64_t runs_for(const Budget& budget) {
  return budget.figure == Budget::Figure::percentile ? runs_for_percentile(budget.percent) : 0;
}

constexpr const char* unknown_peak = "a model starts processes of its own, whose peak of memory cannot be read";

bool has_helpers(const Evidence& evidence) {
  return std::ranges::any_of(evidence.memory.phases_bytes,
                             [](const auto& each) { return each.first == helpers_phase; });
}

}  // namespace

BudgetJudge::BudgetJudge(const Job& job, std::size_t subjects)
    : job_(job),
      confidence_(shared_confidence(job.budgets.size() * subjects, job.timing.is_exact() ? 1 : budget_looks)) {}

void BudgetJudge::prepare(const ResolvedSubject& subject, LatencyRecorder& latency) const {
  const std::int64_t new_tokens = subject.generates() ? subject.generation_plan().size.new_tokens : 0;
  for (const Budget& budget : job_.budgets) {
    if (budget.figure == Budget::Figure::percentile) latency.follow(budget.percent);
    const int tokens_needed = budget.figure == Budget::Figure::per_token     ? 2
                              : budget.figure == Budget::Figure::first_token ? 1
                                                                             : 0;
    if (new_tokens >= tokens_needed) continue;
    fail(ErrorKind::usage, "--require {} needs a language model that makes {} or more, but {} makes {}", budget.text,
         count_of(tokens_needed, "token"), subject.settings().label, new_tokens == 0 ? "none" : "one");
  }
}

bool BudgetJudge::limits_memory() const { return std::ranges::any_of(job_.budgets, &Budget::is_of_memory); }

std::uint64_t BudgetJudge::runs_needed(double run_ms) const {
  const auto for_mean = static_cast<std::uint64_t>(std::min<double>(telling_runs, to_ms(time_for_mean) / run_ms));
  std::uint64_t runs = 0;
  for (const Budget& budget : job_.budgets)
    runs = std::max(runs, budget.figure == Budget::Figure::mean ? for_mean : runs_for(budget));
  return runs;
}

bool BudgetJudge::is_settled(const Evidence& subject, const Evidence* baseline) const {
  const std::uint64_t needed = runs_needed(subject.latency.mean_ms().value);
  BudgetVerdict worst = subject.latency.runs() < needed ? BudgetVerdict::undecided : BudgetVerdict::met;
  for (const Budget& budget : job_.budgets) {
    if (!budget.is_of_memory()) worst = std::max(worst, judge(budget, subject, baseline).verdict);
  }
  return worst != BudgetVerdict::undecided;
}

bool BudgetJudge::is_hopeless(const LatencyRecorder& latency) const {
  return std::ranges::any_of(job_.budgets, [&](const Budget& budget) {
    if (budget.figure != Budget::Figure::percentile || budget.is_relative()) return false;
    // With ten runs beyond a percentile, its interval reaches past the fifth slowest.
    const auto runs = static_cast<double>(latency.runs());
    const double allowed = std::max(runs * (1 - budget.percent / 100), 5.0);
    return budget.percent > 50 && allowed < runs && latency.quantile_ms(1 - allowed / runs) > budget.limit;
  });
}

std::vector<BudgetCheck> BudgetJudge::judge(const Evidence& subject, const Evidence* baseline) const {
  std::vector<BudgetCheck> checks;
  checks.reserve(job_.budgets.size());
  for (const Budget& budget : job_.budgets) checks.push_back(judge(budget, subject, baseline));
  return checks;
}

BudgetCheck BudgetJudge::judge(const Budget& budget, const Evidence& subject, const Evidence* baseline) const {
  const Observed own = observe(budget, subject);
  BudgetCheck check{.budget = budget.text, .unit = budget.unit, .limit = budget.limit, .value = own.value};
  Interval interval = interval_of(own, confidence_);
  if (budget.is_relative()) {
    const Observed theirs = observe(budget, *baseline);
    check.value = own.value == theirs.value ? 1 : own.value / std::max(theirs.value, 1e-9);
    interval = interval_of_ratio(own, theirs, confidence_);
  } else if (budget.is_of_memory()) {
    check.value = std::max(own.value, static_cast<double>(subject.memory.peak_bytes));
    interval = interval_of_peak(subject);
  }
  if (interval.low > 0) check.low = interval.low;
  if (std::isfinite(interval.high)) check.high = interval.high;
  check.verdict = interval.high <= budget.limit ? BudgetVerdict::met
                  : interval.low > budget.limit ? BudgetVerdict::missed
                                                : BudgetVerdict::undecided;
  if (check.verdict == BudgetVerdict::undecided) check.doubt = explain_doubt(budget, check, subject);
  if (budget.is_of_memory() && has_helpers(subject)) withdraw({&check, 1}, BudgetVerdict::met, unknown_peak);
  if (budget.is_of_memory() && budget.is_relative() && has_helpers(*baseline))
    withdraw({&check, 1}, BudgetVerdict::missed, unknown_peak);
  return check;
}

Observed BudgetJudge::observe(const Budget& budget, const Evidence& evidence) const {
  switch (budget.figure) {
    case Budget::Figure::percentile: return evidence.latency.percentile_ms(budget.percent, confidence_);
    case Budget::Figure::mean: return evidence.latency.mean_ms();
    case Budget::Figure::load: return observe_load_ms(evidence.processes);
    case Budget::Figure::first_token: return evidence.phases.first_token().percentile_ms(50, confidence_);
    case Budget::Figure::per_token: return evidence.phases.later_tokens().percentile_ms(50, confidence_);
    default: {
      const std::vector<double> peaks(evidence.needed_peaks.begin(), evidence.needed_peaks.end());
      return {median_of(peaks), peaks};
    }
  }
}

/// It runs from what the model cannot do without to the most that any process took, with the allocator's luck.
Interval BudgetJudge::interval_of_peak(const Evidence& evidence) const {
  Interval peak = interval_of(observe({.figure = Budget::Figure::peak_memory}, evidence), confidence_);
  peak.high = std::max(peak.high, static_cast<double>(evidence.memory.peak_bytes));
  for (const ProcessFacts& process : evidence.processes)
    peak.high = std::max(peak.high, static_cast<double>(process.memory.peak_bytes));
  return peak;
}

std::string BudgetJudge::explain_doubt(const Budget& budget, const BudgetCheck& check, const Evidence& subject) const {
  if (budget.is_of_memory()) {
    const double needed = observe(budget, subject).value;
    if (budget.is_relative() || needed > budget.limit || check.value <= budget.limit)
      return "the peak is so near the limit that processes fall on both sides of it";
    return format(
        "the model needs {}, and the rest is freed memory that the allocator kept, which is luck. To have it given "
        "back, set MALLOC_MMAP_THRESHOLD_=131072, here and where the model is deployed",
        format_bytes(needed));
  }
  if (subject.processes.size() < 2) return "one process gives no interval; use --processes 5 or more";
  const std::uint64_t runs = subject.latency.runs();
  const bool is_exact = job_.timing.is_exact();
  if (runs >= runs_for(budget)) {
    return format("its interval holds the limit; a quieter machine or {} may settle it",
                  is_exact ? "more --processes" : "a longer --time");
  }
  const double share = static_cast<double>(runs) / static_cast<double>(runs_for(budget));
  // A comparison spends up to half of its time on untimed runs.
  const double seconds = (job_.subjects.size() > 1 ? 2.2 : 1.1) * to_ms(subject.latency.wall()) / 1000 / share;
  return format("p{} needs {} runs, and there were {}; {}", budget.percent, runs_for(budget), runs,
                is_exact ? "give more --runs, or leave out --runs and --processes"
                         : format("give --time {:.0f}s", std::ceil(seconds)));
}

std::vector<double> probe_peaks(const Memory& timed, const StudyContext& context,
                                const std::function<std::uint64_t()>& in_lean_process) {
  constexpr std::size_t fewest = 3;
  constexpr std::size_t most = 6;
  const auto start = context.testbed.now();
  std::vector<double> peaks;
  while (peaks.size() < fewest || (peaks.size() < most && context.testbed.now() - start < 1s)) {
    context.progress(format("memory: process {}", peaks.size() + 1));
    peaks.push_back(static_cast<double>(std::max(in_lean_process(), timed.steady_bytes)));
  }
  return peaks;
}

void withdraw(std::span<BudgetCheck> budgets, BudgetVerdict verdict, const std::string& doubt) {
  for (BudgetCheck& each : budgets) {
    if (each.verdict != verdict) continue;
    each.verdict = BudgetVerdict::undecided;
    each.doubt = doubt;
  }
}

void withdraw_partial(std::span<BudgetCheck> checks, std::span<const Budget> budgets, std::size_t timed_cases,
                      std::size_t cases, bool is_stream) {
  const std::string doubt =
      format("only {} of the {} cases were timed; give a longer --time, or none", timed_cases, cases);
  for (std::size_t i = 0; i < budgets.size() && timed_cases < cases; ++i) {
    if (!budgets[i].is_of_runs()) continue;
    const bool is_sample = !is_stream && budgets[i].figure != Budget::Figure::mean;
    if (!is_sample) withdraw(checks.subspan(i, 1), BudgetVerdict::missed, doubt);
    if (!is_sample || timed_cases < runs_for_percentile(budgets[i].percent))
      withdraw(checks.subspan(i, 1), BudgetVerdict::met, doubt);
  }
}

void withdraw_crowded(std::span<BudgetCheck> checks, std::span<const Budget> budgets, const Latency& latency,
                      const std::optional<GenerationRecord>& generation) {
  const auto fastest_ms = [&](Budget::Figure figure) {
    if (generation && figure == Budget::Figure::first_token) return generation->first_token.min_ms;
    const bool is_per_token = generation && generation->per_token && figure == Budget::Figure::per_token;
    return is_per_token ? generation->per_token->min_ms : latency.min_ms;
  };
  for (std::size_t i = 0; i < budgets.size(); ++i) {
    if (!budgets[i].is_of_runs() || budgets[i].is_relative() || fastest_ms(budgets[i].figure) > checks[i].limit)
      continue;
    withdraw(checks.subspan(i, 1), BudgetVerdict::missed,
             "other work kept the model from its CPU; measure on an idle machine, or choose free cores with --cpus");
  }
}

void withdraw_unsound(std::span<BudgetCheck> budgets, const SubjectRecord& subject, const std::string& steering) {
  if (!steering.empty()) withdraw(budgets, BudgetVerdict::met, steering + "; give real data with --input or --cases");
  if (subject.runtime.lacks_instructions.empty()) return;
  for (const BudgetVerdict verdict : {BudgetVerdict::met, BudgetVerdict::missed}) {
    withdraw(
        budgets, verdict,
        format("this build of {} lacks the processor's {}", subject.runtime.name, subject.runtime.lacks_instructions));
  }
}

}  // namespace inferometer
