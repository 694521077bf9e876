#include "study/compare.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "stats/intervals.hpp"
#include "study/case_feeder.hpp"
#include "study/compare/conclusion.hpp"
#include "study/compare/output_pass.hpp"
#include "study/compare/token_pass.hpp"
#include "study/compare/turn_plan.hpp"
#include "study/compare/unlike.hpp"
#include "study/compare/verdicts.hpp"
#include "study/layers/layer_study.hpp"
#include "study/subject_notices.hpp"
#include "study/trial_run.hpp"

namespace inferometer {
namespace {

/// A mistyped path or setting is thrown before anything is measured. What this machine lacks costs only its row.
std::vector<ComparedSubject> resolve_subjects(const std::vector<SubjectSettings>& settings,
                                              const StudyContext& context) {
  std::vector<ComparedSubject> subjects(settings.size());
  std::size_t cpus_wanted = 0;
  std::map<std::string, int> label_counts;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    ComparedSubject& each = subjects[i];
    each.entry.baseline = first_of_same_sizes(settings, i);
    each.is_baseline = each.entry.baseline == i;
    each.entry.subject.label = each.name_in_samples = settings[i].label;
    if (const int count = ++label_counts[settings[i].label]; count > 1) each.name_in_samples += format(" #{}", count);
    each.attempt([&] { each.entry.subject = each.resolved.emplace(settings[i], context).record(); });
    if (const auto& error = each.entry.error; error && error->kind != ErrorKind::unavailable)
      throw Error(error->kind, error->message);
    if (each.resolved) cpus_wanted = std::max(cpus_wanted, each.resolved->cpus_wanted());
  }
  const std::vector<int> cpus = context.testbed.idlest_cpus(cpus_wanted);
  for (ComparedSubject& each : subjects) {
    if (each.resolved && each.resolved->cpus_wanted() != 0) each.resolved->use_cpus(cpus);
  }
  return subjects;
}

/// A subject that is alone at its input size would pass the gate unjudged.
void require_pairs(const std::vector<ComparedSubject>& subjects, const std::string& option) {
  for (const ComparedSubject& each : subjects) {
    const auto size = std::ranges::count(subjects, each.entry.baseline,
                                         [](const ComparedSubject& other) { return other.entry.baseline; });
    if (size == 1) {
      fail(ErrorKind::usage,
           "{} cannot judge {}: no other subject has its input size. Set sizes for all with --dim or --vary", option,
           each.entry.subject.label);
    }
  }
}

/// --scores and --ignore-output name the baseline's outputs. An ignored one may also go by another subject's name for
/// it.
Criteria criteria_for(const GroupSubjects& subjects, const Criteria& given) {
  std::vector<TensorInfo> all_outputs;
  for (const ComparedSubject* each : subjects) {
    if (!each->is_alive()) continue;
    const std::vector<TensorInfo>& outputs = each->resolved->signature().outputs;
    all_outputs.insert(all_outputs.end(), outputs.begin(), outputs.end());
  }
  return with_output_names(given, subjects[0]->resolved->signature().outputs, all_outputs);
}

/// A subject that does not describe its inputs takes those of one that does, and of one that is not quantised if it
/// can.
void describe_by_each_other(const GroupSubjects& subjects, const DataSettings& data) {
  for (ComparedSubject* each : subjects) {
    if (!each->is_alive() || !each->resolved->signature().unknowns.any()) continue;
    const auto is_quantised = [](const ComparedSubject* other) {
      return std::ranges::any_of(other->resolved->signature().inputs,
                                 [](const TensorInfo& input) { return input.quantization.has_value(); });
    };
    GroupSubjects lenders = subjects;
    std::erase_if(lenders, [](const ComparedSubject* other) {
      return !other->is_alive() || other->lender != nullptr || other->resolved->signature().unknowns.any();
    });
    ComparedSubject* lender = lenders.empty() ? nullptr : *std::ranges::min_element(lenders, {}, is_quantised);
    each->attempt([&] {
      if (describe_by_trial(*each->resolved, each->target, data, lender != nullptr ? &*lender->resolved : nullptr))
        each->lender = lender;
      each->resolved->require_true_times();
    });
  }
}

/// Starts the untimed set of processes, and compares their outputs.
std::vector<Group> compare_outputs(std::vector<ComparedSubject>& subjects, const Job& job,
                                   const StudyContext& context) {
  std::map<std::size_t, GroupSubjects> by_baseline;
  for (ComparedSubject& each : subjects) {
    context.progress("loading " + each.entry.subject.label);
    each.attempt([&] { each.start(); });
    if (job.layers && each.is_alive()) require_layers(each);
    by_baseline[each.entry.baseline].push_back(&each);
  }
  if (job.layers && by_baseline.size() == subjects.size()) {
    fail(ErrorKind::usage,
         "--layers needs two subjects with inputs of one size. Give a second model, or vary a setting");
  }
  std::vector<Group> groups;
  for (const auto& [baseline, alike] : by_baseline) {
    plan_generations(alike, job);
    describe_by_each_other(alike, job.data);
    if (std::ranges::none_of(alike, &ComparedSubject::is_alive)) continue;
    const bool generates = alike[0]->is_alive() && alike[0]->resolved->generates();
    const bool has_lost_baseline = !alike[0]->is_alive();
    Criteria criteria = generates || has_lost_baseline ? job.criteria : criteria_for(alike, job.criteria);
    SharedCases cases(alike, job.data);
    for (ComparedSubject* each : alike) each->group = groups.size();
    groups.push_back({alike, std::move(cases), std::move(criteria)});
    const auto any_generates = [](const ComparedSubject* each) {
      return each->is_alive() && each->resolved->generates();
    };
    generates || (has_lost_baseline && std::ranges::any_of(alike, any_generates))
        ? run_token_pass(groups.back(), context)
        : run_output_pass(groups.back(), job.timing.timed, context);
  }
  return groups;
}

/// Ends the untimed set of processes. Returns the time spent on trial turns.
Nanoseconds plan_timing(std::span<Group> groups, const Job& job, const StudyContext& context) {
  context.progress("trying turns");
  const auto start = context.testbed.now();
  for (Group& group : groups) plan_turns(group.subjects, group.cases, job);
  const Nanoseconds trial_time = context.testbed.now() - start;
  for (Group& group : groups) {
    const std::size_t timed = group.schedule.emplace(group.subjects, group.cases, job, context.testbed).stream_length();
    if (timed < group.cases.size())
      group.baseline().notices.push_back(sampling_notice(timed, group.cases.size(), true));
    for (ComparedSubject* each : group.subjects) each->target.reset();
  }
  return trial_time;
}

/// The number of subjects that must meet the budgets.
std::size_t count_budgeted(std::span<const Group> groups) {
  std::size_t count = 0;
  for (const Group& group : groups) count += std::max<std::size_t>(group.subjects.size() - 1, 1);
  return count;
}

void probe_memory(ComparedSubject& subject, SharedCases& cases, Timed timed, const StudyContext& context) {
  subject.needed_peaks = probe_peaks(subject.entry.memory, context, [&] {
    subject.take(subject.resolved->start_lean());
    for (std::size_t index = 0; index < cases.size(); ++index) cases.run_once(subject, index, timed);
    if (cases.size() == 1) cases.run_once(subject, 0, timed);
    const std::uint64_t peak = cases.read_peak_bytes(subject, timed);
    subject.target.reset();
    return peak;
  });
  subject.entry.memory.needed_peak_bytes = median_of(subject.needed_peaks);
}

void settle_budgets(Group& group, const BudgetJudge& judge, const Job& job, const StudyContext& context) {
  for (ComparedSubject* each : group.subjects) {
    if (judge.limits_memory()) each->attempt([&] { probe_memory(*each, group.cases, job.timing.timed, context); });
    if (group.is_budgeted(*each)) judge_budgets(*each, group, judge, job);
  }
}

void gather_notices(const std::vector<ComparedSubject>& subjects, CompareResult& result) {
  std::vector<SubjectNotices> of_subjects;
  for (const ComparedSubject& each : subjects) {
    for (const Notice& notice : each.notices) add_notice(result.notices, notice);
    if (each.resolved) of_subjects.push_back({each.entry.subject.label, each.resolved->notices()});
  }
  add_subject_notices(result.notices, of_subjects);
}

}  // namespace

CompareResult compare(const Job& job, const StudyContext& context) {
  std::vector<ComparedSubject> subjects = resolve_subjects(job.subjects, context);
  if (job.gate) require_pairs(subjects, "--gate");
  for (const Budget& budget : job.budgets) {
    if (budget.is_relative()) require_pairs(subjects, "--require " + budget.text);
  }
  std::vector<Group> groups = compare_outputs(subjects, job, context);
  const BudgetJudge budgets(job, count_budgeted(groups));
  for (ComparedSubject& each : subjects) {
    if (each.is_alive()) budgets.prepare(*each.resolved, each.latency);
  }
  const Nanoseconds trial_time = plan_timing(groups, job, context);
  Interleaving timing(subjects, groups, job, budgets, context);
  timing.measure();
  if (std::ranges::none_of(subjects, &ComparedSubject::is_alive)) {
    fail(subjects[0].entry.error->kind, "every subject failed. {}: {}", job.subjects[0].label,
         subjects[0].entry.error->message);
  }

  const bool has_several = std::ranges::max_element(subjects, {}, &ComparedSubject::instances)->instances() > 1;
  CompareResult result{.margin = job.margin,
                       .confidence = timing.confidence(),
                       .statistic = timing.discounts_waiting() ? "total time, net of waiting for a CPU"
                                    : has_several ? "total time for as many runs, with all instances at work"
                                                  : "total time",
                       .sets = timing.sets(),
                       .measured = trial_time + timing.unpaired() + timing.measured() * std::ssize(subjects)};
  for (const Group& group : groups) {
    for (ComparedSubject* subject : group.subjects) {
      if (subject->is_alive()) give_verdicts(*subject, group, timing, job);
    }
  }
  for (Group& group : groups) {
    settle_budgets(group, budgets, job, context);
    if (job.layers) compare_layers(group, context);
  }
  if (job.gate) result.gate = Gate::pass;
  for (const ComparedSubject& each : subjects) {
    if (job.gate)
      result.gate = std::max(*result.gate, each.is_alive() ? each.entry.gate.value_or(Gate::pass) : Gate::fail);
    result.entries.push_back(each.entry);
  }
  gather_notices(subjects, result);
  note_unlike_settings(result);
  result.conclusion = conclude(result);
  return result;
}

extern const Command compare_command{
    .name = "compare",
    .operands = "MODEL...",
    .summary = "Which is faster, by how much, and do the outputs agree?",
    .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::checking, OptionGroup::timing,
               OptionGroup::comparing, OptionGroup::machine, OptionGroup::general},
    .fields = {&default_job().shared.instances},
    .except = {&default_job().data.expect},
    .examples =
        "  inferometer compare old.onnx new.onnx --gate\n"
        "  inferometer compare git:origin/main:model.onnx model.onnx --gate --require 'peak_memory<=1.1x'\n"
        "  inferometer compare model.onnx model.onnx@runtime=openvino@threads=2\n"
        "  inferometer compare model.tflite --vary threads=1,2 --vary xnnpack=on,off\n"
        "  inferometer compare f32.tflite int8.tflite --cases images.npy --require 'top1_agreement>=0.99'\n"
        "  inferometer compare f32.onnx int8.onnx --cases sentences.npz --layers\n",
    .check =
        [](const Job& job) {
          if (job.subjects.size() < 2)
            refuse(option_for(&default_job().variations),
                   "compare needs two subjects or more. Name another model, or add --vary KEY=A,B");
        },
    .perform = perform_with<compare>};

}  // namespace inferometer
