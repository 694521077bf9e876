#include "study/tune_space.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "core/text.hpp"
#include "models/model.hpp"

namespace inferometer {
namespace {

/// 1, 2, 4, ... and all.
std::vector<int> thread_counts(const SubjectSettings& candidate, const Testbed& testbed) {
  if (candidate.has_own_threads || !parse_device(candidate.subject.device).is_cpu()) return {candidate.subject.threads};
  int usable = testbed.usable_cpu_count();
  if (!candidate.cpus.empty()) usable = std::min(usable, static_cast<int>(testbed.select_cpus(candidate.cpus).size()));
  std::vector<int> counts;
  for (int count = 1; count < usable; count *= 2) counts.push_back(count);
  counts.push_back(usable);
  return counts;
}

std::vector<SubjectSettings> on_each_runtime(const SubjectSettings& candidate) {
  std::vector<SubjectSettings> candidates{candidate};
  if (!candidate.subject.runtime.empty() || !candidate.subject.library.empty()) return candidates;
  const auto runtimes = runtimes_by_preference(read_model(candidate.subject), candidate.subject.entry);
  for (const std::string& runtime : std::span(runtimes).subspan(1)) {
    SubjectSettings moved = candidate;
    moved.subject.runtime = runtime;
    moved.label += "@runtime=" + runtime;
    try {
      const auto [other, request] = resolve(moved.subject);
      if (const Entry* entry = request.model.entry(request.entry)) other->check_model(request.model, *entry);
    } catch (const Error&) {
      continue;  // not installed, or it cannot load the model, or lacks the device, the precision or an option
    }
    candidates.push_back(std::move(moved));
  }
  return candidates;
}

}  // namespace

std::vector<SubjectSettings> runtimes_and_threads(const SubjectSettings& candidate, const Testbed& testbed) {
  std::vector<SubjectSettings> candidates;
  for (const SubjectSettings& base : on_each_runtime(candidate)) {
    for (const int threads : thread_counts(base, testbed)) {
      SubjectSettings& next = candidates.emplace_back(base);
      if (std::exchange(next.subject.threads, threads) != threads) next.label += format("@threads={}", threads);
    }
  }
  return candidates;
}

bool describes_its_inputs(const Subject& subject) try {
  const Resolved resolved = resolve(subject);
  const Entry* entry = resolved.request.model.entry(subject.entry);
  return !resolved.runtime->spec().in_python ||
         (entry != nullptr && std::ranges::all_of(entry->inputs, &TensorInfo::rank_known));
} catch (const Error&) {
  return false;
}

std::vector<SubjectSettings> option_variants(const SubjectSettings& candidate, const std::string& runtime) {
  std::vector<SubjectSettings> variants;
  for (const OptionSpec& option : find_runtime(runtime).spec().options) {
    if (!option.worth_tuning || candidate.subject.options.contains(option.name)) continue;
    for (const std::string& value : std::span(option.values).subspan(1)) {
      SubjectSettings& variant = variants.emplace_back(candidate);
      variant.subject.options[option.name] = value;
      variant.label += format("@{}={}", option.name, value);
    }
  }
  return variants;
}

}  // namespace inferometer
