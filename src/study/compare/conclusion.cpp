#include "study/compare/conclusion.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "result/budgets.hpp"
#include "stats/paired.hpp"
#include "study/compare/sweep.hpp"

namespace inferometer {
namespace {

// A cost is far larger if it is larger both by the factor and by the amount.
constexpr double far_more_memory = 1.5;
constexpr double telling_bytes = 20e6;
constexpr double far_longer_load = 2;
constexpr double telling_load_ms = 100;
/// The median of fewer loads could be one stall of the machine's.
constexpr std::size_t telling_loads = 3;

std::string percent(const Score& score) { return format("{:.4g}%", score.fraction() * 100); }

/// The warning comes first, so that nobody stops reading at "faster".
std::string conclude_disagreement(const CompareEntry& entry, const CompareEntry& baseline) {
  const std::string& name = entry.subject.label;
  const std::string& base = baseline.subject.label;
  const AgreementRecord& outputs = entry.agreement;
  const bool differs = entry.agreement.verdict == Agreement::differ;
  const std::string speed = entry.speed == Speed::inconclusive ? "" : describe_ratio(*entry.ratio);
  if (entry.agreement.shares_weights)
    return format("{} shares a weights file with another model, so it cannot be judged", name);
  if (entry.agreement.gate == Gate::undecided) {
    return format("Nothing shows whether the outputs of {} agree with those of {}{}", name, base,
                  speed.empty() ? "" : "; it takes " + speed);
  }
  const auto& baseline_top1 = baseline.top1;
  const std::string accuracy = entry.top1 && baseline_top1 ? format(". Its top-1 is {}, against {}",
                                                                    percent(*entry.top1), percent(*baseline_top1))
                                                           : "";
  const bool only_scores_differ =
      !outputs.check_passed && std::ranges::all_of(outputs.outputs, [&](const OutputCheck& each) {
        return each.passed || each.name == outputs.scores;
      });
  // A classifier's users care for its classes, which quantising leaves alone though it moves every value.
  if (differs && only_scores_differ && outputs.requirements.empty() && outputs.cases >= telling_cases &&
      outputs.top1_agreement && outputs.top1_agreement->fraction() >= 0.99) {
    return format(
        "The outputs of {} differ from those of {}, but give the same class in {} of {} cases{}{}. {} that, "
        "set a pass mark such as --require 'top1_agreement>=99%'",
        name, base, outputs.top1_agreement->correct, outputs.top1_agreement->total,
        speed.empty() ? "" : ", in " + speed, accuracy,
        entry.top1 ? "To accept" : "If it is a classifier and you accept");
  }
  const auto unmet = std::ranges::find(outputs.requirements, false, &RequirementCheck::passed);
  const std::string fault =
      differs && unmet != outputs.requirements.end()
          ? format("{} misses {}, so it cannot replace {}", name, unmet->requirement, base)
          : format("The outputs of {} {} those of {}{}, so it cannot replace it", name,
                   differs ? "differ from" : "cannot be compared with", base, describe_distance(entry));
  return fault + (speed.empty() ? "" : format(", whatever its speed ({})", speed)) + accuracy;
}

std::string conclude_pair(const CompareEntry& entry, const CompareEntry& baseline, double margin) {
  const std::string& name = entry.subject.label;
  const std::string& base = baseline.subject.label;
  if (entry.error) return format("{} failed, so it cannot be compared with {}", name, base);
  if (!entry.is_sound()) return conclude_disagreement(entry, baseline);
  std::string speed;
  switch (entry.speed) {
    case Speed::faster:
      speed = format("{} is faster than {}, taking {}", name, base, describe_ratio(*entry.ratio));
      break;
    case Speed::slower:
      speed = format("{} is slower than {}, taking {}", name, base, describe_ratio(*entry.ratio));
      break;
    case Speed::equivalent: speed = format("{} is as fast as {}, within {:.3g}%", name, base, margin * 100); break;
    default:
      speed = speed_gate(entry.ratio_interval, margin) == Gate::pass
                  ? format("{} is no slower than {}, within {:.3g}%", name, base, margin * 100)
                  : format("It is not clear whether {} is as fast as {}", name, base);
  }
  return format("{}, and the outputs {}", speed, describe_agreement(entry));
}

/// For the subjects that are marked `faster` in the table, but cannot be recommended.
std::string describe_faster_but_unsound(std::span<const CompareEntry* const> entries, const std::string& base) {
  std::vector<std::string> clauses;
  for (const CompareEntry* each : entries) {
    if (each->error || each->is_sound() || each->speed != Speed::faster) continue;
    clauses.push_back(format("{} is faster than {}, but its outputs {}{}", each->subject.label, base,
                             each->agreement.verdict == Agreement::differ ? "differ" : "cannot be compared",
                             describe_distance(*each)));
  }
  return join(clauses, "; ");
}

std::string conclude_group(const CompareEntry& baseline, std::vector<const CompareEntry*> others, double margin) {
  if (baseline.error && others.empty()) return baseline.subject.label + " failed";
  if (baseline.error) return format("The baseline {} failed, so nothing was compared with it", baseline.subject.label);
  if (others.empty()) return format("{} takes {}", baseline.subject.label, format_ms(baseline.latency.median_ms));
  if (others.size() == 1) return conclude_pair(*others[0], baseline, margin);

  const std::string& base = baseline.subject.label;
  const std::string unsound = describe_faster_but_unsound(others, base);
  const bool unsure = std::ranges::any_of(
      others, [](const CompareEntry* each) { return !each->error && each->speed == Speed::inconclusive; });
  const std::size_t left_out = std::erase_if(others, [](const CompareEntry* each) { return !each->is_sound(); });
  std::ranges::sort(others, {}, &CompareEntry::ratio);
  const auto fastest = std::ranges::find(others, Speed::faster, &CompareEntry::speed);
  if (fastest == others.end() && !unsound.empty()) {
    return unsound + (others.empty() ? "" : format(". Nothing else is {}faster", unsure ? "clearly " : ""));
  }
  const bool were_compared = !others.empty() && others[0]->agreement.verdict == Agreement::agree;
  const std::string outputs = left_out != 0   ? format(". {} ruled out by an error or by the check of outputs",
                                                       count_of(left_out, "subject is", "subjects are"))
                              : were_compared ? ", and all outputs agree"
                                              : ", and the outputs were not compared";
  if (fastest == others.end()) return format("Nothing is {}faster than {}{}", unsure ? "clearly " : "", base, outputs);
  const CompareEntry& best = **fastest;
  const auto rival = std::ranges::find_if(others, [&](const CompareEntry* entry) {
    return entry != &best && entry->ratio_interval && entry->ratio_interval->low <= best.ratio_interval->high;
  });
  return format("{} is the fastest{}{}, taking {}{}", best.subject.label, unsound.empty() ? "" : " whose outputs agree",
                rival != others.end() ? format(" (with {} too close to tell apart)", (*rival)->subject.label) : "",
                describe_ratio_to(*best.ratio, base), unsound.empty() ? outputs : ". " + unsound);
}

std::string describe_worst_case(const CompareEntry& entry) {
  const auto count = std::ranges::count(entry.cases, true, &CaseRatio::worse);
  if (count == 0) return "";
  const CaseRatio& worst =
      *std::ranges::max_element(entry.cases, {}, [](const CaseRatio& each) { return each.worse ? each.ratio : 0; });
  return format(" On case {}, {} takes {}, which is clearly worse than its total{}.", worst.name, entry.subject.label,
                describe_ratio(worst.ratio),
                count == 1 ? "" : format("; so {}", count_of(count - 1, "other case is", "other cases are")));
}

/// Among many subjects, those that meet the budgets are only counted.
std::string conclude_all_budgets(std::span<const CompareEntry> entries) {
  std::vector<const CompareEntry*> judged;
  for (const CompareEntry& entry : entries) {
    if (!entry.budgets.empty()) judged.push_back(&entry);
  }
  std::string text;
  for (const CompareEntry* each : judged) {
    if (judged.size() == 1 || verdict_of(each->budgets) != BudgetVerdict::met)
      text += conclude_budgets(each->budgets, each->subject.label);
  }
  return text.empty() && !judged.empty() ? format(" All {} meet the budget.", judged.size()) : text;
}

/// `subject` names it where there are several.
std::string conclude_layers(const CompareEntry& entry, const std::string& subject) {
  const LayerSummary& summary = *entry.layer_summary;
  const std::string whose = subject.empty() ? "" : " of " + subject;
  if (!summary.doubt.empty())
    return format(" No layer{} can be named: {}.", whose, summary.doubt.substr(0, summary.doubt.find('\n')));
  const auto describe = [&](const std::string& name) {
    // A converter joins the names of all the layers that it has fused. The table has the whole name.
    const std::string first = name.substr(0, name.find(';'));
    return format("{} '{}{}'", std::ranges::find(entry.layers, name, &LayerRecord::name)->operators(), first,
                  first == name ? "" : ";...");
  };
  if (entry.first_divergent.empty()) {
    const auto healed = std::ranges::find(entry.layers, std::optional(Excuse::vanishes), &LayerRecord::excuse);
    if (healed == entry.layers.end()) return format(" No paired layer{} diverges.", whose);
    return format(" Layers{} differ from {} on, but later ones agree again.", whose, describe(healed->name));
  }
  std::string text = format(" The first layer{} to diverge is {}", whose, describe(entry.first_divergent));
  if (!summary.fused.empty()) {
    std::vector<std::string> group;
    for (const std::string& name : std::span(summary.fused).first(summary.fused.size() - 1))
      group.push_back(describe(name));
    text += format(", but only while the runtime fuses it with {}", join(group));
  }
  if (entry.largest_jump == entry.first_divergent) return text + ", and the error jumps most there.";
  return format("{}, and the error jumps most at {}.", text, describe(entry.largest_jump));
}

}  // namespace

std::string describe_distance(const CompareEntry& entry) {
  if (const auto& kl = entry.agreement.kl; kl && entry.agreement.verdict == Agreement::differ)
    return std::isfinite(*kl) ? format(" by a KL of {:.2g}", *kl) : "";
  double largest = 0;
  for (const OutputCheck& output : entry.agreement.outputs) {
    if (!output.passed && !output.reordered) largest = std::max(largest, output.max_abs_error.value_or(0));
  }
  return entry.agreement.verdict == Agreement::differ && std::isnormal(largest) ? format(" by up to {:.2g}", largest)
                                                                                : "";
}

std::string describe_drawbacks(const CompareEntry& entry, const CompareEntry& baseline) {
  if (entry.error || baseline.error) return "";
  const std::string& name = entry.subject.label;
  std::string text = describe_worst_case(entry);
  const auto add_if_slower = [&](const std::optional<PhaseRatio>& phase, std::string_view token) {
    if (entry.speed != Speed::slower && phase && phase->speed == Speed::slower)
      text += format(" {} of {} takes {}.", token, name, describe_ratio(phase->ratio));
  };
  add_if_slower(entry.first_token_ratio, "The first token");
  add_if_slower(entry.per_token_ratio, "Each later token");
  if (entry.speed != Speed::slower && entry.slow_runs && entry.slow_runs->worse) {
    text += format(" The slowest runs of {} are clearly worse than the baseline's.", name);
  }
  if (entry.speed == Speed::faster && entry.subject.instances > baseline.subject.instances) {
    text += format(" With {}, {} gets the same work done sooner, but one run takes {}, against {}.",
                   count_of(entry.subject.instances, "instance"), name, format_ms(entry.latency.median_ms),
                   format_ms(baseline.latency.median_ms));
  }
  const auto peak = static_cast<double>(entry.memory.needed_peak_bytes.value_or(entry.memory.peak_bytes));
  const auto their_peak = static_cast<double>(baseline.memory.needed_peak_bytes.value_or(baseline.memory.peak_bytes));
  if (peak > their_peak * far_more_memory && peak > their_peak + telling_bytes) {
    text += format(" {} needs far more memory: a peak of {}, against {}.", name, format_bytes(peak),
                   format_bytes(their_peak));
  }
  const double load = entry.load.total_ms;
  if (entry.latency.processes >= telling_loads && load > baseline.load.total_ms * far_longer_load &&
      load > baseline.load.total_ms + telling_load_ms) {
    text += format(" {} takes far longer to load: {}, against {}.", name, format_ms(load),
                   format_ms(baseline.load.total_ms));
  }
  return text;
}

std::string describe_ratio_to(double ratio, const std::string& baseline) {
  return format("{} {} {}", describe_ratio(ratio), ratio < 0.5 || ratio > 2 ? "of" : "than", baseline);
}

std::string describe_agreement(const CompareEntry& entry) {
  if (entry.agreement.verdict != Agreement::agree) return "were not compared";
  const AgreementRecord& outputs = entry.agreement;
  std::vector<std::string> met;
  met.reserve(outputs.requirements.size());
  for (const RequirementCheck& each : outputs.requirements)
    met.push_back(format("{} (found {:.6g})", each.requirement, each.value.value_or(NAN)));
  return met.empty() ? "agree" : "meet " + join(met, " and ");
}

std::string describe_ratio(double ratio) {
  if (ratio < 0.5 || ratio > 2) return format("{} times the time", format_number(ratio));
  return format("{:.1f}% {} time", std::abs(ratio - 1) * 100, ratio < 1 ? "less" : "more");
}

std::string describe_slow_build(const SubjectRecord& subject) {
  if (subject.runtime.lacks_instructions.empty()) return "";
  return format("{} ran on a build of {} that lacks this processor's {}", subject.label, subject.runtime.name,
                subject.runtime.lacks_instructions);
}

std::string conclude(const CompareResult& result) {
  for (const CompareEntry& entry : result.entries) {
    const std::string caveat = describe_slow_build(entry.subject);
    if (caveat.empty() || entry.error) continue;
    return format(
        "{0}, which can rank models backwards, so nothing is recommended. Get a build for this processor with: "
        "inferometer runtimes install {1}",
        caveat, entry.subject.runtime.name);
  }
  std::map<std::size_t, std::vector<const CompareEntry*>> groups;
  for (std::size_t i = 0; i < result.entries.size(); ++i) {
    auto& others = groups[result.entries[i].baseline];
    if (result.entries[i].baseline != i) others.push_back(&result.entries[i]);
  }
  std::vector<std::string> clauses;
  clauses.reserve(groups.size());
  for (const auto& [baseline, others] : groups)
    clauses.push_back(conclude_group(result.entries[baseline], others, result.margin));
  std::string text = conclude_sweep(result).value_or(join(clauses, "; ")) + ".";
  for (const CompareEntry& entry : result.entries) {
    // Among many, a subject that is slower or differs has been ruled out already.
    if (result.entries.size() == 2 || (entry.speed != Speed::slower && entry.is_sound()))
      text += describe_drawbacks(entry, result.entries[entry.baseline]);
  }
  text += conclude_all_budgets(result.entries);
  for (const CompareEntry& entry : result.entries) {
    if (entry.layer_summary) text += conclude_layers(entry, result.entries.size() > 2 ? entry.subject.label : "");
  }
  const auto steered =
      std::ranges::find_if(result.entries, [](const CompareEntry& each) { return !each.steering.empty(); });
  if (result.gate == Gate::undecided && steered != result.entries.end()) {
    text += format(" The gate cannot pass while {}: give real data with --input or --cases.", steered->steering);
  }
  return text;
}

}  // namespace inferometer
