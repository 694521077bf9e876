#include "study/compare.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "measure/placement.hpp"
#include "study/compare/conclusion.hpp"
#include "study/compare/output_pass.hpp"
#include "study/compare/turn_plan.hpp"
#include "study/compare/verdicts.hpp"
#include "study/dealer.hpp"
#include "study/subject_notices.hpp"

namespace inferometer {
namespace {

/// A mistyped path or setting is thrown before anything is measured. What this machine lacks costs only its row.
Field stage(const std::vector<Candidate>& candidates, const StudyContext& context) {
  Field field(candidates.size());
  std::size_t cpus_wanted = 0;
  for (std::size_t i = 0; i < field.size(); ++i) {
    Contender& each = field[i];
    each.entry.baseline = std::ranges::find(candidates, candidates[i].dims, &Candidate::dims) - candidates.begin();
    each.is_baseline = each.entry.baseline == i;
    each.entry.subject.label = candidates[i].label;
    each.attempt([&] { each.entry.subject = each.subject.emplace(candidates[i], context).record(); });
    if (const auto& error = each.entry.error; error && error->kind != ErrorKind::unavailable)
      throw Error(error->kind, error->message);
    if (each.subject) cpus_wanted = std::max(cpus_wanted, each.subject->cpus_wanted());
  }
  const std::vector<int> cpus = idlest_cpus(cpus_wanted);
  for (Contender& each : field) {
    if (each.subject && each.subject->cpus_wanted() != 0) each.subject->use_cpus(cpus);
  }
  return field;
}

/// A subject that is alone at its input size would pass the gate unjudged.
void require_pairs(const Field& field) {
  for (const Contender& each : field) {
    const auto size =
        std::ranges::count(field, each.entry.baseline, [](const Contender& other) { return other.entry.baseline; });
    if (size == 1) {
      fail(ErrorKind::usage,
           "--gate cannot judge {}: no other subject has its input size. Set sizes for all with --dim or --vary",
           each.entry.subject.label);
    }
  }
}

/// --scores and --ignore-output name the baseline's outputs. An ignored one may also go by another member's name for
/// it.
Criteria criteria_for(const Members& members, const Criteria& given) {
  std::vector<TensorInfo> all_outputs;
  for (const Contender* each : members) {
    if (!each->is_alive()) continue;
    const std::vector<TensorInfo>& outputs = each->subject->signature().outputs;
    all_outputs.insert(all_outputs.end(), outputs.begin(), outputs.end());
  }
  return members[0]->is_alive() ? with_output_names(given, members[0]->subject->signature().outputs, all_outputs)
                                : given;
}

/// Starts the untimed set of processes, and compares their outputs.
std::vector<Group> compare_outputs(Field& field, const CompareSettings& settings, const StudyContext& context) {
  std::map<std::size_t, Members> by_baseline;
  for (Contender& each : field) {
    context.progress("loading " + each.entry.subject.label);
    each.attempt([&] { each.start(); });
    by_baseline[each.entry.baseline].push_back(&each);
  }
  std::vector<Group> groups;
  for (const auto& [baseline, members] : by_baseline) {
    if (std::ranges::none_of(members, &Contender::is_alive)) continue;
    Criteria criteria = criteria_for(members, settings.criteria);
    SharedCases cases(members, settings.data);
    groups.push_back({members, std::move(cases), std::move(criteria)});
    run_output_pass(groups.back(), settings.timing.timed, context);
  }
  return groups;
}

/// Ends the untimed set of processes. Returns the time spent on trial turns.
Nanoseconds plan_timing(std::span<Group> groups, const CompareSettings& settings, const StudyContext& context) {
  context.progress("trying turns");
  const auto start = Clock::now();
  for (Group& group : groups) plan_turns(group.members, group.cases, settings);
  const Nanoseconds trial_time = Clock::now() - start;
  for (Group& group : groups) {
    const std::size_t timed = group.schedule.emplace(group.members, group.cases, settings).stream_length();
    if (timed < group.cases.size())
      group.baseline().notices.push_back(sampling_notice(timed, group.cases.size(), true));
    for (Contender* each : group.members) each->worker.reset();
  }
  return trial_time;
}

void gather_notices(const Field& field, CompareResult& result) {
  std::vector<SubjectNotices> subjects;
  for (const Contender& each : field) {
    for (const Notice& notice : each.notices) add_notice(result.notices, notice);
    if (each.subject) subjects.push_back({each.entry.subject.label, each.subject->notices()});
  }
  add_subject_notices(result.notices, subjects);
}

}  // namespace

CompareResult compare(const std::vector<Candidate>& candidates, const CompareSettings& settings,
                      const StudyContext& context) {
  Field field = stage(candidates, context);
  if (settings.gate) require_pairs(field);
  std::vector<Group> groups = compare_outputs(field, settings, context);
  const Nanoseconds trial_time = plan_timing(groups, settings, context);
  Interleaving timing(field, groups, settings, context);
  timing.measure();
  if (std::ranges::none_of(field, &Contender::is_alive)) {
    fail(field[0].entry.error->kind, "every subject failed. {}: {}", candidates[0].label,
         field[0].entry.error->message);
  }

  CompareResult result{.margin = settings.margin,
                       .confidence = timing.confidence(),
                       .statistic = timing.discounts_waiting() ? "total time, net of waiting for a CPU" : "total time",
                       .measured = trial_time + timing.measured() * std::ssize(field)};
  for (const Group& group : groups) {
    for (Contender* member : group.members) {
      if (member->is_alive()) give_verdicts(*member, group, timing, settings);
    }
  }
  if (settings.gate) result.gate = Gate::pass;
  for (const Contender& each : field) {
    if (settings.gate)
      result.gate = std::max(*result.gate, each.is_alive() ? each.entry.gate.value_or(Gate::pass) : Gate::fail);
    result.entries.push_back(each.entry);
  }
  gather_notices(field, result);
  note_unlike_settings(result);
  result.conclusion = conclude(result);
  return result;
}

}  // namespace inferometer
