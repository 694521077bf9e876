#include "views/results/entry.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "result/budgets.hpp"
#include "views/results/results.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

bool is_baseline(const CompareEntry& entry) { return entry.speed == Speed::baseline; }
bool agrees(const CompareEntry& entry) { return entry.agreement.verdict == Agreement::agree; }

/// Whether --ignore-output left nothing to compare.
bool is_unjudged(const CompareEntry& entry) {
  return !entry.agreement.ignored.empty() && entry.agreement.outputs.empty() && !agrees(entry);
}

/// A search for throughput compares only its winner's outputs.
bool is_unchecked(const CompareEntry& entry) {
  return was_dropped(entry) && entry.agreement.verdict == Agreement::not_comparable && entry.agreement.reason.empty();
}

bool has_worse_tail(const CompareEntry& entry) {
  return entry.speed != Speed::slower && entry.slow_runs && entry.slow_runs->worse;
}

/// How far apart two indices are says nothing where only their order differs.
std::string describe_largest_error(const CompareEntry& entry) {
  std::optional<double> largest;
  bool reordered = false;
  for (const OutputCheck& output : entry.agreement.outputs) {
    reordered |= output.reordered;
    if (!output.reordered && output.max_abs_error_at)
      largest = std::max(largest.value_or(0), output.max_abs_error.value_or(HUGE_VAL));
  }
  const bool tells = largest && (*largest != 0 || agrees(entry));
  return (reordered ? ", another order" : "") + (tells ? format(", max error {:.2g}", *largest) : "");
}

/// Says how the inputs and outputs were paired with the baseline's, unless that was by name.
void add_mapping(std::vector<std::string>& remarks, const CompareEntry& entry, const CompareEntry& baseline) {
  std::vector<TensorRecord> own = entry.inputs;
  std::erase_if(own, [&](const TensorRecord& input) {
    return !is_baseline(entry) && std::ranges::count(baseline.inputs, input.source, &TensorRecord::source) != 0;
  });
  for (const std::string& line : describe_tensors(own)) remarks.push_back("input " + line);
  const auto add = [&](std::string_view role, const auto& pairs) {
    for (const auto& [theirs, ours, matched_by] : pairs) {
      if (matched_by != "name")
        remarks.push_back(format("{} {} is the baseline's {} (by {})", role, ours, theirs, matched_by));
    }
  };
  add("input", entry.agreement.input_mapping);
  add("output", entry.agreement.mapping);
}

/// Says what the verdict on the outputs rests on, where the user chose that.
void add_criteria(std::vector<std::string>& remarks, const CompareEntry& entry) {
  const AgreementRecord& agreement = entry.agreement;
  if (!agreement.scores.empty() && agreement.outputs.size() > 1)
    remarks.push_back("top-1 is of the output " + agreement.scores);
  for (const RequirementCheck& each : agreement.requirements) {
    if (each.passed) remarks.push_back(format("{} is met: found {:.6g}", each.requirement, each.value.value_or(NAN)));
  }
  if (!agreement.ignored.empty() && !is_unjudged(entry)) remarks.push_back("not compared: " + join(agreement.ignored));
}

}  // namespace

bool was_dropped(const CompareEntry& entry) {
  return !is_baseline(entry) && (entry.stage == "screened" || entry.stage == "final");
}

std::optional<double> shown_ratio(const CompareEntry& entry) { return was_dropped(entry) ? std::nullopt : entry.ratio; }

Cell ratio_cell(double ratio, const std::optional<Interval>& interval) {
  const auto number = [](double value) {
    return value >= 0.1 && value < 10 ? format("{:.3f}", value) : format_number(value);
  };
  if (!interval || !std::isfinite(interval->high)) return {number(ratio), ratio};
  return {format("{} ({} to {})", number(ratio), number(interval->low), number(interval->high)), ratio};
}

Cell ratio_cell(const CompareEntry& entry) {
  const auto ratio = shown_ratio(entry);
  return ratio ? ratio_cell(*ratio, is_baseline(entry) ? std::nullopt : entry.ratio_interval) : Cell();
}

Cell speed_cell(const CompareEntry& entry) {
  if (entry.error) return {"failed", Tone::bad};
  if (was_dropped(entry)) return entry.stage == "final" ? "finalist" : "screened";
  const bool is_unsure = entry.speed == Speed::inconclusive && entry.gate != Gate::pass;
  const Tone tone = entry.speed == Speed::slower         ? Tone::bad
                    : is_unsure || has_worse_tail(entry) ? Tone::unsure
                    : entry.speed == Speed::faster       ? Tone::good
                                                         : Tone::plain;
  const std::string_view speed =
      entry.speed == Speed::inconclusive && !is_unsure ? "no slower" : to_string(entry.speed);
  return {format("{}{}", speed, has_worse_tail(entry) ? ", worse tail" : ""), tone};
}

Cell outputs_cell(const CompareEntry& entry) {
  const bool is_reference = agrees(entry) && entry.agreement.outputs.empty() && !entry.agreement.kl;
  if (is_baseline(entry) || is_unchecked(entry) || is_reference) return {};
  if (is_unjudged(entry)) return "ignored";
  std::string text(to_string(entry.agreement.verdict));
  if (entry.agreement.verdict == Agreement::not_comparable)
    return {text, entry.gate == Gate::undecided ? Tone::unsure : Tone::bad};
  text += describe_largest_error(entry);
  if (const auto& kl = entry.agreement.kl) text += format(", KL {:.2g}", *kl);
  if (const auto& same = entry.agreement.top1_agreement)
    text += format(", same top-1 {}/{}", same->correct, same->total);
  return {text, agrees(entry) ? Tone::plain : Tone::bad};
}

Tone entry_tone(const CompareEntry& entry) {
  return agrees(entry) || is_unjudged(entry) || is_unchecked(entry) ? speed_cell(entry).tone : Tone::bad;
}

std::vector<std::string> remarks_on(const CompareEntry& entry, const CompareEntry& baseline) {
  if (entry.error) return {entry.error->message};
  std::vector<std::string> remarks;
  if (const auto& accelerator = entry.subject.accelerator; accelerator && !was_dropped(entry)) {
    const auto& held = entry.memory.device_bytes;
    remarks.push_back(format("{}: {}{}", entry.subject.device, describe_accelerator(*accelerator),
                             held ? format("; it holds {} there", format_bytes(static_cast<double>(*held))) : ""));
  }
  if (!was_dropped(entry)) add_mapping(remarks, entry, baseline);
  if (!was_dropped(entry) && !is_baseline(entry)) add_criteria(remarks, entry);
  if (!entry.agreement.reason.empty() && !is_unjudged(entry)) remarks.push_back(entry.agreement.reason);
  if (was_dropped(entry)) return remarks;
  if (!entry.doubt.empty() && entry.gate != Gate::pass) remarks.push_back(entry.doubt);
  if (const auto& slow = entry.slow_runs; has_worse_tail(entry)) {
    remarks.push_back(format(
        "its mean time is {:.3f} times the baseline's, and it had the far slower run in {} of {} rounds, against {}",
        slow->mean_ratio.value_or(HUGE_VAL), slow->spikes, slow->rounds, slow->baseline_spikes));
  }
  return remarks;
}

std::string finding(const CompareEntry& entry) {
  std::string text = speed_cell(entry).text;
  if (entry.error) return text;
  if (shown_ratio(entry) && !is_baseline(entry)) text += ", ratio " + ratio_cell(entry).text;
  if (const auto verdict = verdict_of(entry.budgets)) text += format(", budget {}", to_string(*verdict));
  if (!agrees(entry) && !is_unchecked(entry)) text = format("outputs {}; {}", to_string(entry.agreement.verdict), text);
  if (entry.latency.timed != Timed::compute) text += format(", {}", describe_timed(entry.latency.timed));
  return text;
}

}  // namespace inferometer
