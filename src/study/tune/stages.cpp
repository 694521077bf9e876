#include "study/tune/stages.hpp"

#include "core/errors.hpp"
#include "study/compare.hpp"
#include "study/compare/conclusion.hpp"
#include "study/run.hpp"

namespace inferometer {
namespace {

StudyContext in_stage(const std::string& stage, const StudyContext& context) {
  StudyContext staged = context;
  staged.on_progress = [&](const std::string& text) { context.progress(format("{}: {}", stage, text)); };
  return staged;
}

}  // namespace

std::vector<Budget> budgets_of_search(const Job& job) {
  std::vector<Budget> budgets = job.budgets;
  if (const auto& bound = job.bound) {
    budgets.push_back(
        {.percent = bound->percent, .limit = bound->ms, .text = format("p{}<={}ms", bound->percent, bound->ms)});
  }
  return budgets;
}

RunResult run_candidate(const SubjectSettings& candidate, Job job, const std::string& stage,
                        const StudyContext& context) {
  job.subjects = {candidate};
  job.is_for_search = true;
  job.criteria = {};
  job.data.labels.clear();
  job.data.label_offset.reset();
  job.data.skip_answers = true;
  return std::get<RunResult>(run(job, in_stage(stage, context)));
}

std::vector<BudgetCheck> check_budgets(const SubjectSettings& candidate, CompareEntry* entry, const Job& job,
                                       const StudyContext& context) try {
  Job alone = job;
  alone.budgets = budgets_of_search(job);
  alone.timing.time.reset();  // it is the search's
  if (alone.budgets.empty()) return {};
  auto checks = run_candidate(candidate, std::move(alone), "budget of " + candidate.label, context).budgets;
  // The advice of `run` does not fit a search, whose --time is for other things.
  for (BudgetCheck& check : checks) {
    if (check.verdict == BudgetVerdict::undecided && check.unit == BudgetUnit::ms &&
        check.doubt.find("--time") != std::string::npos)
      check.doubt =
          "it is too near the limit, or needs too many runs, to be shown in a search; `run --require` may settle it";
  }
  return checks;
} catch (const Error& error) {
  if (entry == nullptr) throw;
  entry->error = {error.kind(), error.what()};
  return {};
}

CompareResult compare_candidates(const Job& job, const std::string& stage, const StudyContext& context) {
  Job unbudgeted = job;
  unbudgeted.budgets.clear();
  CompareResult result = compare(unbudgeted, in_stage(stage, context));
  if (const auto& error = result.entries[0].error) {
    fail(error->kind, "{}, which the others are checked against, failed: {}", job.subjects[0].label, error->message);
  }
  if (const std::string caveat = describe_slow_build(result.entries[0].subject); !caveat.empty())
    fail(ErrorKind::unavailable, "{}, so no setting can be recommended from it", caveat);
  for (CompareEntry& entry : result.entries) {
    entry.stage = stage;
    entry.doubt.clear();  // its advice is for `compare`
    if (entry.error || entry.agreement.gate != Gate::undecided) continue;
    fail(ErrorKind::usage, "{} cannot be tuned, as the others cannot be checked against it: {}", job.subjects[0].label,
         entry.agreement.reason);
  }
  return result;
}

void withdraw_ratio(CompareEntry& entry) {
  entry.ratio.reset();
  entry.ratio_interval.reset();
  entry.slow_runs.reset();
  entry.cases.clear();
  entry.first_token_ratio = entry.per_token_ratio = std::nullopt;
  entry.speed = Speed::inconclusive;
}

Notice cut_short_notice(std::size_t untried) {
  return {"search_cut_short",
          format("time ran out with {} untried. Give a longer --time.", count_of(untried, "candidate"))};
}

}  // namespace inferometer
