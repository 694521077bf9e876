#include "study/check.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/top_token.hpp"
#include "study/completion.hpp"
#include "study/output_notices.hpp"
#include "workload/carry.hpp"

namespace inferometer {
namespace {

Answers take_answers(Case& from) {
  Answers answers{.label = from.label, .tolerance = from.tolerance};
  for (NamedTensor& expected : from.expected) {
    answers.references.push_back(
        {.name = std::move(expected.name), .tensor = std::move(expected.tensor), .shape_known = expected.shape_known});
  }
  return answers;
}

}  // namespace

CheckPass::CheckPass(const Job& job, const StudyContext& context) : job_(job), context_(context) {
  if (!job.save_inputs.empty()) input_saver_.emplace(job.save_inputs);
  if (!job.save_outputs.empty()) output_saver_.emplace(job.save_outputs);
}

bool CheckPass::has_work(const Cases& cases) const {
  const Criteria& criteria = job_.criteria;
  if ((criteria.rtol || criteria.atol) && !cases.has_expected()) {
    fail(ErrorKind::usage, "--rtol and --atol need expected outputs. Give them with --expect");
  }
  if ((criteria.ignores_all || !criteria.ignored.empty() || !criteria.scores.empty()) && !cases.has_expected() &&
      !cases.has_labels()) {
    fail(ErrorKind::usage, "--scores and --ignore-output need something to check. Give it with --expect or --labels");
  }
  return cases.has_expected() || cases.has_labels() || !criteria.is_default() || input_saver_ || output_saver_;
}

CheckResult CheckPass::run(ResolvedSubject& subject, Target& target, Cases& cases) {
  const std::vector<TensorInfo>& infos = subject.signature().outputs;
  CheckResult result;
  const Criteria criteria = with_output_names(job_.criteria, infos);
  OverallExtents extents(cases.size(), [&](std::size_t index) {
    Case other = cases.load(index);
    return take_answers(other).references;
  });
  std::optional<Judge> judge;
  ConstantOutputWatch watch;
  LabelAudit audit = cases.label_audit();
  const auto carries = parse_carries(subject.settings().carries, infos, subject.signature().inputs);
  std::map<std::size_t, Tensor> carried;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    context_.progress(format("checking case {} of {}", index + 1, cases.size()));
    Case next = cases.load(index);
    if (index == 0) result.inputs = describe_inputs(subject.signature(), next.inputs, cases.size());
    // What is saved is what the model was fed.
    for (auto& [position, state] : carried) next.inputs[position].tensor = std::move(state);
    const std::string saved_as = cases.size() > 1 ? next.name : "";
    for (std::size_t i = 0; input_saver_ && i < next.inputs.size(); ++i) {
      input_saver_->add(saved_as, next.inputs[i].name, next.inputs[i].tensor);
    }
    if (cases.size() > 1) watch.add_inputs(next.inputs);
    const auto run_case = [&] {
      const bool continues = subject.streams() && index != 0;
      feed(target, cases, next.inputs, continues);
      next.inputs.clear();  // makes room for the outputs
      target.run({.continues = continues});
      return target.read_outputs();
    };
    const std::vector<Tensor> outputs =
        cases.is_collection() ? with_context("case " + next.name, run_case) : run_case();
    if (output_saver_ && subject.generates() && lacks_a_token(outputs[0].values<std::int64_t>()))
      fail(ErrorKind::runtime, "the logits hold NaN, so there are no tokens to save. Check the weights and precision");
    for (std::size_t i = 0; output_saver_ && i < outputs.size(); ++i)
      output_saver_->add(saved_as, infos[i].name, outputs[i]);
    if (cases.size() > 1) watch.add_outputs(outputs);
    for (const Carry& carry : carries) {
      if (input_saver_) carried[carry.input] = outputs[carry.output];
    }
    if (!judge) {
      subject.read_status(target);  // the precision is known only once the model has run
      judge.emplace(criteria, infos, subject.output_precisions(), &extents);
    }
    CaseCheck judged = judge->add_case(next.name, outputs, take_answers(next));
    if (cases.shapes_vary()) judged.shapes = cases.shapes(index);
    if (judged.predicted) audit.add(index, *judged.predicted);
    result.cases.add(judged);
  }
  if (input_saver_) input_saver_->commit();
  if (output_saver_) output_saver_->commit();
  if (const auto objection = audit.objection()) throw Error(ErrorKind::file, *objection);

  subject.read_status(target);
  result.subject = subject.record();
  result.summary = judge->summary();
  result.notices = subject.notices();
  for (const Notice& notice : cases.notices()) add_notice(result.notices, notice);
  if (const auto unchecked = judge->unchecked_outputs(); cases.has_expected() && !unchecked.empty()) {
    result.notices.push_back(
        {"unchecked_outputs",
         format("nothing was expected of {}. Add --expect NAME=PATH to check all.", join(unchecked))});
  }
  add_output_notices(result.summary, criteria, result.notices);
  watch.add_notice(result.notices);
  return result;
}

CheckResult check(const Job& job, const StudyContext& context) {
  ResolvedSubject subject(job.subjects.at(0), context);
  if (subject.cpus_wanted() != 0) subject.use_cpus({});  // nothing is timed, so any core will do
  CheckPass pass(job, context);
  context.progress("loading");
  auto target = subject.start();
  complete_subject(subject, target, job.data);
  Cases cases = subject.open_cases(job.data);
  if (!pass.has_work(cases) || !(cases.has_expected() || cases.has_labels())) {
    const auto unused = std::ranges::find(cases.notices(), "test_data_unused", &Notice::code);
    fail(ErrorKind::usage,
         "there is nothing to check {} against. Give expected outputs with --expect, or classes with --labels{}",
         job.subjects[0].label, unused == cases.notices().end() ? "" : ". Note that " + unused->message);
  }
  subject.settle_sizes(cases, target);
  CheckResult result = pass.run(subject, *target, cases);
  if (result.summary.outputs.empty() && !result.summary.top1) {
    fail(ErrorKind::usage, "--ignore-output leaves nothing to check. Keep an output that has expected values");
  }
  return result;
}

extern const Command check_command{
    .name = "check",
    .operands = "MODEL",
    .summary = "Are the outputs right?",
    .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::saving, OptionGroup::checking,
               OptionGroup::machine, OptionGroup::general},
    .examples =
        "  inferometer check model.onnx --input x.npy --expect y.npy\n"
        "  inferometer check digits.tflite --cases images.npy --labels labels.npy --input-std 255\n"
        "  inferometer check int8.tflite --cases in.npz --expect out.npz --require 'cosine>=0.999'\n",
    .check =
        [](const Job& job) {
          if (job.budgets.empty()) return;
          refuse(option_for(&default_job().demands),
                 format("--require {} is a budget, but check measures no time or memory. Use `inferometer run`, which "
                        "can check the outputs too",
                        job.budgets[0].text));
        },
    .perform = perform_with<check>};

}  // namespace inferometer
