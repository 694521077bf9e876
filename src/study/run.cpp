#include "study/run.hpp"

#include "core/errors.hpp"
#include "study/completion.hpp"
#include "study/run_timing.hpp"

namespace inferometer {
namespace {

/// Runtimes open further libraries as late as their first run, so only a process that has run can name them all.
std::vector<fs::path> find_runtime_files(Target& target, Cases& cases) {
  feed(target, cases, cases.load(0, false).inputs);
  target.run({});
  return target.status().runtime_files;
}

Notice explain_not_timed(const DataSettings& data, const Cases& cases) {
  const bool has_own_answers = cases.has_expected() && data.expect.empty() && !data.cases.empty();
  return {"not_timed", format("the check failed. To time the model anyway, {}.",
                              has_own_answers ? "name one test_data_set folder with --input, in place of --cases"
                                              : "leave out --expect, --require, --rtol and --atol")};
}

bool is_asked_for(const Job& job, const Cases& cases) {
  return !cases.is_unasked() || !job.data.expect.empty() || !job.criteria.is_default();
}

}  // namespace

std::variant<RunResult, CheckResult> run(const Job& job, const StudyContext& context) {
  ResolvedSubject subject(job.subjects.at(0), context);
  CheckPass pass(job, context);
  context.progress("loading");
  auto start = context.testbed.now();
  auto target = job.timing.cold ? subject.start_aside() : subject.start();
  complete_subject(subject, target, job.data);
  subject.require_true_times();
  DataSettings data = job.data;
  data.seed_has_other_use = job.timing.rate || (!data.cases.empty() && !subject.streams());
  Cases cases = subject.open_cases(data);
  subject.settle_sizes(cases, target, job.timing.cold);

  std::optional<CheckResult> checked;
  if (pass.has_work(cases)) {
    checked = pass.run(subject, *target, cases);
    if (!checked->summary.passed && (is_asked_for(job, cases) || job.stops_at_any_failed_check)) {
      checked->notices.push_back(explain_not_timed(data, cases));
      return std::move(*checked);
    }
    if (!checked->summary.passed) {
      checked->notices.push_back(
          {"test_data_failed",
           "the outputs differ from those of the test data that came with the model. It was timed "
           "all the same; `inferometer check` shows the differences."});
    }
  }
  if (job.timing.cold) subject.start_cold(find_runtime_files(*target, cases));
  if (checked || job.timing.cold) {
    target.reset();  // timing needs a process in which nothing has run
    start = context.testbed.now();
  }
  RunResult result = time_in_processes(subject, cases, job, context, std::move(target), start);
  if (checked) {
    if (checked->subject.cache && checked->subject.cache->hit == false) {
      result.notices.push_back(
          {"cache_filled_first",
           "the cache was empty, but the untimed process that checks or saves the outputs filled it, so the load times "
           "are those of a hit. To time a miss, use an empty cache with --cold."});
    }
    if (cases.has_expected() || cases.has_labels()) result.check = std::move(checked->summary);
    for (const Notice& notice : checked->notices) add_notice(result.notices, notice);
  }
  return result;
}

extern const Command run_command{
    .name = "run",
    .operands = "MODEL",
    .summary = "How fast is it? Load, first run, steady latency, memory",
    .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::saving, OptionGroup::checking, OptionGroup::timing,
               OptionGroup::load, OptionGroup::starting, OptionGroup::machine, OptionGroup::general},
    .examples =
        "  inferometer run model.onnx\n"
        "  inferometer run model.tflite --threads 2 --time 10s\n"
        "  inferometer run bert.onnx --dim sequence_length=128 --json result.json\n"
        "  inferometer run model.onnx --input x.npy --save-outputs y.npz --runs 100\n"
        "  inferometer run model.onnx --cold\n"
        "  inferometer run model.onnx --instances 4 --rate 200\n"
        "  inferometer run model.onnx --require 'p99<=20ms' --tag commit=1a2b3c\n",
    .check = [](const Job& job) { refuse_relative_budgets(job.budgets, "run"); },
    .perform = [](const Job& job, const StudyContext& context) -> Result::Body {
      auto outcome = run(job, context);
      if (const auto* failed = std::get_if<CheckResult>(&outcome))
        return UntimedResult{failed->subject, failed->inputs, failed->summary, failed->notices};
      return std::get<RunResult>(std::move(outcome));
    }};

}  // namespace inferometer
