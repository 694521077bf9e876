#include "study/compare/output_pass.hpp"

#include <algorithm>

#include "accuracy/judge.hpp"
#include "core/errors.hpp"
#include "core/exit_code.hpp"
#include "core/settings.hpp"
#include "study/compare/conclusion.hpp"
#include "study/compare/padding.hpp"
#include "study/compare/turn_plan.hpp"
#include "study/output_notices.hpp"

namespace inferometer {
namespace {

/// When an output differs, the baseline runs that case again to see whether its own output is random. A random output
/// can repeat by chance, so this is done for up to this many cases.
constexpr int most_doubts = 5;

void note_changes(ComparedSubject& subject, const std::vector<Reference>& before, Criteria criteria) {
  std::erase_if(criteria.requirements, std::mem_fn(&Requirement::is_about_classes));  // they say nothing of one case
  Judge judge(std::move(criteria), subject.resolved->signature().outputs, subject.resolved->output_precisions());
  const CaseCheck repeat = judge.add_case("", subject.target->read_outputs(), {.references = before, .scores = ""});
  for (const OutputCheck& output : repeat.outputs) {
    if (!output.passed) subject.outputs.unstable.insert(output.name);
  }
}

void note_few_cases(std::span<const Requirement> requirements, std::size_t cases, std::vector<Notice>& notices) {
  for (const Requirement& each : requirements) {
    if (cases >= telling_cases || !each.is_about_classes()) continue;
    notices.push_back({"few_cases", format("{} is judged on {}, which says little. Give real data with --cases.",
                                           each.text, count_of(cases, "case"))});
  }
}

/// A precision that a setting chose has its notice elsewhere.
void note_half_precision(ComparedSubject& subject, const ComparedSubject& baseline) {
  if (!baseline.is_alive()) return;
  const auto coarsest = [](const ComparedSubject& each) {
    const std::vector<Precision> all = each.resolved->output_precisions();
    return all.empty() ? Precision::f32 : std::ranges::max(all);
  };
  const Precision own = coarsest(subject);
  if (own <= std::max(coarsest(baseline), subject.resolved->record().settings.precision.in_force())) return;
  subject.notices.push_back(
      {"unlike_precision", format("{} has {} inside its graph and the baseline does not, so the default tolerance is "
                                  "that of {}. For a stricter test, give --rtol and --atol.",
                                  subject.entry.subject.label, to_string(own), to_string(own))});
}

bool covers_padding(const Padding& padding, std::span<const Tensor> outputs) {
  return std::ranges::any_of(outputs, [&](const Tensor& output) { return padding.is_in(output); });
}

class OutputPass {
 public:
  OutputPass(Group& group, Timed timed)
      : group_(group),
        subjects_(group.subjects),
        baseline_(group.baseline()),
        cases_(group.cases),
        criteria_(group.criteria),
        timed_(timed),
        extents_(cases_.size_with_variants(), [this](std::size_t index) { return read_baseline(index); }),
        states_(subjects_.size(), State{.audit = cases_.label_audit()}) {}

  void run(const StudyContext& context) {
    const std::size_t count = criteria_.ignores_all ? cases_.size() : cases_.size_with_variants();
    for (std::size_t index = 0; index < count; ++index) {
      context.progress(format("comparing outputs: case {} of {}", index + 1, count));
      compare_case(index);
      if (index + 1 == cases_.size() && index != 0) note_peak_memory();
    }
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      ComparedSubject& subject = *subjects_[i];
      for (const Notice& notice : subject.own_cases ? subject.own_cases->notices() : cases_.notices()) {
        add_notice(subject.notices, notice);
      }
      if (subject.is_alive()) conclude(subject, states_[i]);
    }
  }

 private:
  struct State {
    std::optional<Judge> judge;
    LabelAudit audit;
    ConstantOutputWatch watch;
    std::uint64_t most_output_bytes = 0;
  };

  void compare_case(std::size_t index) {
    const Case& shared = cases_.at(index);
    const std::string name = shared.name;
    const std::string_view must_run = std::ranges::any_of(shared.inputs, &FedInput::padded) ? "a padded mask"
                                      : shared.kind == CaseKind::filled_cache               ? "a filled cache"
                                                                                            : "";
    if (cases_.is_collection()) group_.case_names.push_back(name);
    Answers answers{.label = shared.label,
                    .needs_scores = std::ranges::any_of(criteria_.requirements, &Requirement::is_about_classes)};
    // A variant of a single token gives outputs that only look like a classifier's.
    if (index >= cases_.size() && !has_scores_) answers.scores = "";
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      ComparedSubject& subject = *subjects_[i];
      std::optional<std::vector<Tensor>> outputs = run_case(subject, index);
      if (!outputs && !must_run.empty()) subject.outputs.untested = must_run;
      if (!outputs && subject.is_baseline && index >= cases_.size()) return;
      if (!outputs) continue;
      observe(subject, states_[i], index, *outputs);
      if (subject.is_baseline) {
        const CaseCheck check = states_[i].judge->add_case(name, *outputs, answers);
        if (check.predicted) states_[i].audit.add(index, *check.predicted);
        answers.scores = states_[i].judge->scored_output();
        has_scores_ |= !answers.scores->empty();
        answers.needs_scores = false;
        has_padded_outputs_ |= index < cases_.size() && covers_padding(Padding(cases_.at(index).inputs), *outputs);
        answers.references = as_references(*subject.resolved, std::move(*outputs));
      } else if (is_comparable(subject)) {
        judge_case(subject, states_[i], {name, index}, *outputs, answers);
      }
    }
  }

  /// Nothing if the subject has failed, or if this is a variant that it or the baseline cannot take.
  std::optional<std::vector<Tensor>> run_case(ComparedSubject& subject, std::size_t index) {
    std::optional<std::vector<Tensor>> outputs;
    subject.attempt([&] {
      try {
        const double time = cases_.run_once(subject, index, timed_);
        if (index == subject.case_times.size() && index < cases_.size()) subject.case_times.push_back(time);
        outputs = subject.target->read_outputs();
      } catch (const Error& error) {
        // The values and sizes of a variant are our own choice.
        const bool is_refusal =
            exit_code_of(error.kind()) == refused || (subject.is_baseline && error.kind() == ErrorKind::runtime);
        // Converters often declare an open batch for a graph that takes only one.
        const bool lacks_batch = cases_.at(index).kind == CaseKind::batched && error.kind() == ErrorKind::runtime;
        if (index < cases_.size() || !(is_refusal || lacks_batch)) throw;
        if (!lacks_batch || subject.is_baseline) return;
        subject.notices.push_back(
            {"batch_refused", format("{} declares an open batch, but failed on a batch of 2, which the baseline runs. "
                                     "It was compared on a batch of 1 alone.",
                                     subject.entry.subject.label)});
      }
    });
    return outputs;
  }

  std::vector<Reference> read_baseline(std::size_t index) {
    auto outputs = run_case(baseline_, index);
    return outputs ? as_references(*baseline_.resolved, std::move(*outputs)) : std::vector<Reference>{};
  }

  void observe(ComparedSubject& subject, State& state, std::size_t index, const std::vector<Tensor>& outputs) {
    if (index == 0) observe_first_case(subject, state, outputs);
    if (cases_.size_with_variants() == 1 || subject.own_cases) return;
    state.watch.add_inputs(cases_.at(index).inputs);
    state.watch.add_outputs(outputs);
    std::uint64_t bytes = 0;
    for (const Tensor& output : outputs) bytes += output.bytes().size();
    state.most_output_bytes = std::max(state.most_output_bytes, bytes);
  }

  void observe_first_case(ComparedSubject& subject, State& state, const std::vector<Tensor>& outputs) {
    ResolvedSubject& resolved = *subject.resolved;
    subject.attempt([&] {
      const std::vector<FedInput> inputs = cases_.inputs_for(subject, 0);
      subject.entry.inputs = describe_inputs(resolved.signature(), inputs, cases_.size());
      subject.outputs.from_random_inputs = std::ranges::any_of(inputs, &FedInput::random);
      subject.outputs.steering = resolved.describe_steering(inputs);
      resolved.read_status(*subject.target);  // the precision is known only once the model has run
      subject.outputs.of_first_case = as_references(resolved, outputs);
      subject.case_times[0] = time_one_run(*subject.target, timed_);  // a process's first run is no measure of its case
      recheck_outputs(subject, criteria_);
    });
    // The baseline is only scored against the labels.
    state.judge.emplace(
        subject.is_baseline ? Criteria{.scores = criteria_.scores, .ignored = criteria_.ignored} : criteria_,
        resolved.signature().outputs, resolved.output_precisions(), &extents_);
  }

  bool is_comparable(ComparedSubject& subject) const {
    std::string& obstacle = subject.outputs.obstacle;
    if (obstacle.empty() && !baseline_.is_alive()) obstacle = "the baseline failed";
    if (obstacle.empty() && baseline_.own_cases) obstacle = "it does not take the same inputs as the baseline";
    return obstacle.empty();
  }

  void judge_case(ComparedSubject& subject, State& state, const std::pair<std::string, std::size_t>& which,
                  const std::vector<Tensor>& outputs, const Answers& answers) {
    CaseCheck check;
    try {
      check = state.judge->add_case(which.first, outputs, answers);
      if (check.predicted) state.audit.add(which.second, *check.predicted);
    } catch (const Error& error) {
      subject.outputs.obstacle = error.what();
    }
    const bool doubts_baseline = std::ranges::any_of(check.outputs, [&](const OutputCheck& output) {
      return !output.passed && !baseline_.outputs.unstable.contains(output.expected_name) &&
             ++doubts_[output.expected_name] <= most_doubts;
    });
    if (!doubts_baseline) return;
    baseline_.attempt([&] {
      cases_.run_once(baseline_, which.second, timed_);
      note_changes(baseline_, answers.references, criteria_);
    });
  }

  /// Our own copy of the outputs is subtracted from the peak.
  void note_peak_memory() {
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      subjects_[i]->attempt([&] {
        const std::uint64_t peak = cases_.read_peak_bytes(*subjects_[i], timed_);
        subjects_[i]->entry.memory.peak_bytes = peak - std::min(peak, states_[i].most_output_bytes);
      });
    }
  }

  void conclude(ComparedSubject& subject, const State& state) {
    AgreementRecord& agreement = subject.entry.agreement;
    agreement.input_mapping = cases_.describe_pairing(subject, baseline_);
    if (!subject.is_baseline && !subject.outputs.obstacle.empty()) return;
    const CheckSummary summary = state.judge->summary();
    take_summary(agreement, summary);
    subject.entry.top1 = summary.top1;
    if (const auto objection = state.audit.objection()) {
      if (subject.is_baseline) throw Error(ErrorKind::file, *objection);
      // The labels suit the baseline, so this subject differs from it, and that verdict stands.
      subject.entry.top1.reset();
      subject.notices.push_back({"labels_in_doubt", format("{}: {}.", subject.entry.subject.label, *objection)});
    }
    if (!criteria_.ignores_all) state.watch.add_notice(subject.notices);
    if (!subject.outputs.steering.empty()) subject.notices.push_back(steering_notice(subject.outputs.steering));
    if (subject.is_baseline) return;
    note_half_precision(subject, baseline_);
    add_output_notices(summary, criteria_, subject.notices);
    if (has_padded_outputs_ && !summary.passed) {
      subject.notices.push_back(
          {"padding_compared",
           "the cases are padded, and the padded positions are compared too. Their error can "
           "be far larger than that of the real tokens. If your program ignores them, give each case unpadded, in a "
           "file of its own."});
    }
    note_few_cases(criteria_.requirements, agreement.cases, subject.notices);
    const std::vector<std::string> unchecked = state.judge->unchecked_outputs();
    if (unchecked.empty()) return;
    subject.notices.push_back(
        {"unchecked_outputs", format("{} has outputs that the baseline lacks, and that nothing was compared with: {}.",
                                     subject.entry.subject.label, join(unchecked))});
  }

  Group& group_;
  const GroupSubjects& subjects_;
  ComparedSubject& baseline_;
  SharedCases& cases_;
  const Criteria& criteria_;
  Timed timed_;
  OverallExtents extents_;
  std::vector<State> states_;
  std::map<std::string, int> doubts_;
  bool has_scores_ = false;
  bool has_padded_outputs_ = false;
};

}  // namespace

void take_summary(AgreementRecord& agreement, const CheckSummary& summary) {
  agreement.check_passed = summary.passed;
  agreement.cases = summary.total_cases;
  agreement.top1_agreement = summary.top1_agreement;
  agreement.outputs = summary.outputs;
  agreement.scores = summary.scores;
  agreement.requirements = summary.requirements;
  agreement.ignored = summary.ignored;
  for (const OutputCheck& output : summary.outputs) {
    agreement.max_abs_error = std::max(agreement.max_abs_error, output.max_abs_error);
    if (!output.matched_by.empty()) agreement.mapping.push_back({output.expected_name, output.name, output.matched_by});
  }
}

std::vector<Reference> as_references(const ResolvedSubject& subject, std::vector<Tensor> outputs) {
  const std::vector<Precision> precisions = subject.output_precisions();
  std::vector<Reference> references;
  references.reserve(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorInfo& info = subject.signature().outputs[i];
    references.push_back({.name = info.name,
                          .tensor = std::move(outputs[i]),
                          .quantization = info.quantization,
                          .precision = precisions[i]});
  }
  return references;
}

void run_output_pass(Group& group, Timed timed, const StudyContext& context) { OutputPass(group, timed).run(context); }

void recheck_outputs(ComparedSubject& subject, const Criteria& criteria) {
  if (!criteria.ignores_all) note_changes(subject, subject.outputs.of_first_case, criteria);
}

}  // namespace inferometer
