#include "study/compare/unlike.hpp"

#include <map>

#include "core/settings.hpp"
#include "core/text.hpp"

namespace inferometer {
namespace {

/// One notice names all the subjects that are unlike their baselines in the same way.
void note_unlike_generation(CompareResult& result) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_caches;
  std::map<bool, std::vector<std::string>> by_logits;
  const auto differ = [](const std::string& one, const std::string& other) {
    return !one.empty() && !other.empty() && one != other;
  };
  for (const CompareEntry& entry : result.entries) {
    const CompareEntry& baseline = result.entries[entry.baseline];
    if (entry.error || baseline.error || !entry.generation || !baseline.generation) continue;
    const GenerationRecord& ours = *entry.generation;
    const GenerationRecord& theirs = *baseline.generation;
    if (differ(ours.cache_precision, theirs.cache_precision))
      by_caches[{ours.cache_precision, theirs.cache_precision}].push_back(entry.subject.label);
    if (differ(ours.logits_for, theirs.logits_for) && !ours.has_encoder)
      by_logits[ours.logits_for == "all"].push_back(entry.subject.label);
  }
  for (const auto& [caches, labels] : by_caches) {
    result.notices.push_back(
        {"unlike_cache", format("the KV cache is {} for {}, and {} for the baseline, which is part of the difference.",
                                caches.first, join(labels), caches.second)});
  }
  for (const auto& [for_all, labels] : by_logits) {
    result.notices.push_back(
        {"unlike_logits", format("logits are computed for every position of the prompt by {}, and only for the last by "
                                 "{}, which is part of the difference in the first token's time.",
                                 for_all ? join(labels) : "the baseline", for_all ? "the baseline" : join(labels))});
  }
}

}  // namespace

void note_unlike_settings(CompareResult& result) {
  note_unlike_generation(result);
  for (const CompareEntry& entry : result.entries) {
    const SubjectRecord& ours = entry.subject;
    const SubjectRecord& theirs = result.entries[entry.baseline].subject;
    if (entry.error || result.entries[entry.baseline].error) continue;
    if (ours.settings.threads.in_force() != theirs.settings.threads.in_force()) {
      result.notices.push_back(
          {"unlike_threads",
           format("{} runs with {} and the baseline with {}, which is part of the difference.", ours.label,
                  count_of(ours.settings.threads.in_force(), "thread"), theirs.settings.threads.in_force())});
    }
    if (ours.settings.precision.in_force() != theirs.settings.precision.in_force()) {
      result.notices.push_back(
          {"unlike_precision",
           format("{} computes in {} and the baseline in {}, which is part of the difference.", ours.label,
                  to_string(ours.settings.precision.in_force()), to_string(theirs.settings.precision.in_force()))});
    }
  }
}

}  // namespace inferometer
