#include "study/compare/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "study/compare/conclusion.hpp"

namespace inferometer {
namespace {

struct Verdict {
  Agreement agreement = Agreement::agree;
  Gate gate = Gate::pass;
  std::string reason;
  bool shares_weights = false;
};

Verdict differ(std::string reason) { return {Agreement::differ, Gate::fail, std::move(reason)}; }
/// The two models are of different kinds, so one cannot replace the other.
Verdict unrelated(std::string reason) { return {Agreement::not_comparable, Gate::fail, std::move(reason)}; }
Verdict unknown(std::string reason) { return {Agreement::not_comparable, Gate::undecided, std::move(reason)}; }

bool is_same_file(const FileRecord& one, const FileRecord& other) {
  std::error_code ignored;
  return fs::equivalent(one.path, other.path, ignored);
}

/// An exporter that writes the weights under a fixed name has replaced the older model's.
std::optional<Verdict> find_shared_weights(const SubjectRecord& ours, const SubjectRecord& theirs) {
  if (is_same_file(ours.model.files[0], theirs.model.files[0])) return std::nullopt;
  for (const FileRecord& file : ours.model.files) {
    const auto is_this_file = [&](const FileRecord& other) { return is_same_file(file, other); };
    if (file.role != "weights" || std::ranges::none_of(theirs.model.files, is_this_file)) continue;
    Verdict verdict =
        unknown(format("{} reads its weights from {} too, so one of them may not have its own. Keep each "
                       "model in a folder of its own, with its weights",
                       theirs.label, file.path));
    verdict.shares_weights = true;
    return verdict;
  }
  return std::nullopt;
}

std::string describe_difference(const OutputCheck& output) {
  if (!output.problem.empty()) return format("'{}': {}", output.name, output.problem);
  if (output.reordered) return format("'{}' holds the same values in another order", output.name);
  return format("'{}' has {} of {} out of tolerance (rtol {:.3g}, atol {:.3g})", output.name, output.mismatches,
                count_of(output.elements, "element"), output.tolerance.rtol, output.tolerance.atol);
}

/// A difference in an output that the baseline does not repeat itself shows nothing.
std::optional<Verdict> find_difference(const ComparedSubject& subject, const ComparedSubject& baseline) {
  const AgreementRecord& summary = subject.entry.agreement;
  const auto counts = [&](const OutputCheck& output) {
    return !baseline.outputs.unstable.contains(output.expected_name);
  };
  const auto is_wrong = [&](const OutputCheck& output) { return !output.passed && counts(output); };
  const auto wrong = std::ranges::find_if(summary.outputs, is_wrong);
  if (wrong != summary.outputs.end() && !wrong->problem.empty()) return differ(describe_difference(*wrong));

  const auto scored = std::ranges::find(summary.outputs, summary.scores, &OutputCheck::name);
  for (const RequirementCheck& each : summary.requirements) {
    const bool shows =
        each.is_about_classes ? scored == summary.outputs.end() || counts(*scored) : wrong != summary.outputs.end();
    if (!each.passed && shows)
      return differ(format("{} is not met: found {:.6g}", each.requirement, each.value.value_or(NAN)));
  }
  if (wrong != summary.outputs.end()) return differ(describe_difference(*wrong));
  for (const OutputCheck& output : summary.outputs) {
    if (subject.outputs.unstable.contains(output.name) && counts(output)) {
      return differ(format("'{}' changes from run to run, and the baseline's does not", output.name));
    }
  }
  return std::nullopt;
}

std::optional<Verdict> find_instability(const ComparedSubject& baseline) {
  if (baseline.outputs.unstable.empty()) return std::nullopt;
  return unknown(
      format("the baseline's own '{0}' changes from run to run. If it is meant to, leave it out with "
             "--ignore-output {1}",
             *baseline.outputs.unstable.begin(), shell_word(*baseline.outputs.unstable.begin())));
}

std::optional<Verdict> find_no_numbers(const ComparedSubject& subject) {
  for (const OutputCheck& output : subject.entry.agreement.outputs) {
    // Where generated values lead to NaN, they are not of the kind that the model is for.
    const bool has_generated_nans = output.nans != 0 && subject.outputs.from_random_inputs;
    if (output.numbers != 0 && !has_generated_nans) continue;
    const std::string_view fault = output.elements == 0 ? "is empty in every case"
                                   : output.nans != 0   ? "holds NaN on both sides"
                                                        : "is infinite on both sides";
    return unknown(
        format("'{}' {}. Give real data that fills it with --input or --cases, or leave it out with "
               "--ignore-output {}",
               output.name, fault, shell_word(output.expected_name)));
  }
  return std::nullopt;
}

/// On noise a classifier names one class whatever the values, and a broken one can name it too.
std::optional<Verdict> find_classes_of_noise(const ComparedSubject& subject) {
  const AgreementRecord& summary = subject.entry.agreement;
  const auto scored = std::ranges::find(summary.outputs, summary.scores, &OutputCheck::name);
  const bool rests_on_classes = scored != summary.outputs.end() && scored->mismatches != 0 &&
                                std::ranges::all_of(summary.requirements, &RequirementCheck::is_about_classes);
  if (!rests_on_classes || !subject.outputs.from_random_inputs || summary.cases >= telling_cases) return std::nullopt;
  return unknown("the same class on a few generated inputs shows nothing. Give real data with --cases");
}

Verdict judge_distributions(const AgreementRecord& found, const AgreementRecord& of_baseline) {
  if (std::isnan(*of_baseline.kl)) return unknown("the baseline's logits hold NaN");
  if (std::isnan(*found.kl)) return differ("its logits hold NaN");
  for (const RequirementCheck& each : found.requirements) {
    if (!each.passed) return differ(format("{} is not met: found {:.3g}", each.requirement, *each.value));
  }
  if (!found.requirements.empty() || *found.kl <= usual_most_kl) return {};
  return differ(format(
      "the KL divergence is above {}. To accept more, as for a quantised model, add --require 'kl<=0.01' or the like",
      usual_most_kl));
}

/// Leaving the outputs out must not let a subject pass that is faster only because it does less.
std::optional<Verdict> find_unequal_requests(const ComparedSubject& subject, const ComparedSubject& baseline) {
  const auto describe = [](const ComparedSubject& each) -> std::string {
    const auto& made = each.entry.generation;
    if (!made) return "one call";
    // One text may be any number of tokens.
    const bool has_set_length = each.outputs.from_random_inputs && made->prompt_tokens != 0;
    return count_of(made->new_tokens, "new token") + (has_set_length ? format(" after {}", made->prompt_tokens) : "");
  };
  if (describe(subject) == describe(baseline)) return std::nullopt;
  return unknown(
      format("the work is unequal: it makes {}, and the baseline {}", describe(subject), describe(baseline)));
}

Verdict judge(const ComparedSubject& subject, const GroupSubjects& subjects, const Criteria& criteria) {
  const ComparedSubject& baseline = *subjects[0];
  if (!baseline.is_alive()) return unrelated("the baseline failed");
  for (const ComparedSubject* other : subjects) {
    if (!other->resolved) continue;
    if (auto shared = find_shared_weights(subject.entry.subject, other->entry.subject)) return *shared;
  }
  const std::vector<OutputCheck>& outputs = subject.entry.agreement.outputs;
  const std::string& obstacle = subject.outputs.obstacle;
  if (subject.entry.agreement.kl && !criteria.ignores_all)
    return judge_distributions(subject.entry.agreement, baseline.entry.agreement);
  if (!criteria.ignores_all && obstacle.empty() && baseline.resolved->signature().outputs.empty())
    return unknown(
        "the baseline returns nothing. Return its results or, to compare only times, add --ignore-output all");
  if (criteria.ignores_all || (outputs.empty() && obstacle.empty())) {
    if (auto unmet = find_difference(subject, baseline)) return *unmet;
    if (auto unequal = find_unequal_requests(subject, baseline)) return *unequal;
    return {Agreement::not_comparable, Gate::pass, "--ignore-output leaves all outputs out"};
  }
  if (!obstacle.empty()) return unrelated(obstacle);
  const auto is_unpaired = [&](const OutputCheck& output) {
    return output.elements == 0 && !output.problem.empty() && !baseline.outputs.unstable.contains(output.expected_name);
  };
  if (std::ranges::all_of(outputs, is_unpaired))
    return unrelated("none of its outputs has the shape of one of the baseline's");
  if (auto difference = find_difference(subject, baseline)) return *difference;
  if (auto instability = find_instability(baseline)) return *instability;
  if (auto no_numbers = find_no_numbers(subject)) return *no_numbers;
  for (const ComparedSubject* each : {&baseline, &subject}) {
    if (each->outputs.untested.empty()) continue;
    return unknown(
        format("{} cannot run the generated case with {}, so that was not tested. Give sizes with --dim, or real data "
               "with --cases",
               each == &baseline ? "the baseline" : "it", each->outputs.untested));
  }
  if (baseline.entry.subject.state == "keep" && subject.entry.agreement.cases == 1) {
    return unknown("one step of a stream does not test the state that it passes on. Give several with --cases");
  }
  return find_classes_of_noise(subject).value_or(Verdict{});
}

}  // namespace

void judge_agreement(const GroupSubjects& subjects, const Criteria& criteria) {
  const ComparedSubject& baseline = *subjects[0];
  for (ComparedSubject* subject : subjects) {
    if (!subject->is_alive()) continue;
    const Verdict verdict = !subject->is_baseline ? judge(*subject, subjects, criteria)
                            : subjects.size() > 1 ? find_instability(baseline).value_or(Verdict{})
                                                  : Verdict{};
    AgreementRecord& agreement = subject->entry.agreement;
    agreement.verdict = verdict.agreement;
    agreement.gate = verdict.gate;
    agreement.reason = verdict.reason;
    agreement.shares_weights = verdict.shares_weights;
  }
}

}  // namespace inferometer
