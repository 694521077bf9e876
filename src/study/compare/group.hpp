#pragma once

#include "study/compare/case_schedule.hpp"

namespace inferometer {

/// A baseline, the subjects that are compared with it, and their cases.
struct Group {
  GroupSubjects subjects;
  SharedCases cases;
  Criteria criteria;                     ///< With the names of these subjects' outputs.
  std::vector<std::string> case_names;   ///< Empty unless the user gave --cases.
  std::optional<CaseSchedule> schedule;  ///< Set once the turns are planned.

  ComparedSubject& baseline() const { return *subjects[0]; }

  /// A baseline may be what the others are to mend, so only one that stands alone has to meet the budgets.
  bool is_budgeted(const ComparedSubject& subject) const {
    return subject.is_alive() && baseline().is_alive() && (!subject.is_baseline || subjects.size() == 1);
  }

  /// The interval of a subject's ratio to the baseline. The baseline must be alive.
  std::optional<Interval> interval(const ComparedSubject& subject, double confidence) const {
    return subject.against_baseline.interval(confidence, schedule->least_error(subject, baseline()));
  }

  /// The first token's ratio, and then the later tokens' if there are any. None unless both subjects make as many.
  std::vector<PhaseRatio> phase_ratios(const ComparedSubject& subject, double confidence, double margin) const {
    std::vector<PhaseRatio> ratios;
    const auto& ours = subject.entry.generation;
    const auto& theirs = baseline().entry.generation;
    if (!ours || !theirs || ours->new_tokens != theirs->new_tokens) return ratios;
    for (const PairedTimes& times : std::span(subject.phases_against_baseline).first(ours->new_tokens > 1 ? 2 : 1)) {
      const auto range = times.interval(confidence, schedule->least_error(subject, baseline()));
      ratios.push_back({times.ratio(), range, speed_verdict(range, margin)});
    }
    return ratios;
  }

  /// The worst that the whole run or any phase of it allows.
  Gate gate_on_speed(const ComparedSubject& subject, double confidence, double margin) const {
    Gate gate = speed_gate(interval(subject, confidence), margin);
    for (const PhaseRatio& phase : phase_ratios(subject, confidence, margin))
      gate = std::max(gate, speed_gate(phase.ratio_interval, margin));
    return gate;
  }
};

}  // namespace inferometer
