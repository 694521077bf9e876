#include "study/tune/space.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "core/text.hpp"
#include "data/batch.hpp"
#include "models/model.hpp"

namespace inferometer {
namespace {

/// Beyond this many, instances on an accelerator only queue up.
constexpr int most_on_accelerator = 4;

int usable_cpus(const SubjectSettings& candidate, const Testbed& testbed) {
  const int usable = testbed.usable_cpu_count();
  if (candidate.cpus.empty()) return usable;
  return std::min(usable, static_cast<int>(testbed.select_cpus(candidate.cpus).size()));
}

/// 1, 2, 4, ... and all that each instance can have.
std::vector<int> thread_counts(const SubjectSettings& candidate, const Testbed& testbed) {
  if (candidate.has_own_threads || !parse_device(candidate.subject.device).is_cpu()) return {candidate.subject.threads};
  const int usable = std::max(usable_cpus(candidate, testbed) / static_cast<int>(candidate.instances), 1);
  std::vector<int> counts;
  for (int count = 1; count < usable; count *= 2) counts.push_back(count);
  counts.push_back(usable);
  return counts;
}

/// One, and as many as fill the CPUs. Half as many come too, since those are the real cores of a machine with SMT.
std::set<int> instance_counts(const SubjectSettings& candidate, const Testbed& testbed) {
  if (candidate.has_own_instances || candidate.keeps_state()) return {static_cast<int>(candidate.instances)};
  const int usable = usable_cpus(candidate, testbed);
  const int threads = candidate.subject.threads == all_threads ? usable : candidate.subject.threads;
  const int most = parse_device(candidate.subject.device).is_cpu() ? usable / threads : most_on_accelerator;
  return {1, std::clamp(most / 2, 1, most_instances), std::clamp(most, 1, most_instances)};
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

std::vector<SubjectSettings> runtimes_and_layouts(const SubjectSettings& candidate, const Testbed& testbed) {
  std::vector<SubjectSettings> candidates;
  for (const SubjectSettings& base : runtimes_and_threads(candidate, testbed)) {
    for (const int instances : instance_counts(base, testbed)) {
      SubjectSettings& next = candidates.emplace_back(base);
      if (std::cmp_not_equal(std::exchange(next.instances, instances), instances))
        next.label += format("@instances={}", instances);
    }
  }
  const auto cpus_used = [](const SubjectSettings& each) { return each.instances * std::max(each.subject.threads, 1); };
  const std::size_t most = cpus_used(std::ranges::max(candidates, {}, cpus_used));
  const auto leaves_most_idle = [&](const SubjectSettings& each) {
    return each.subject.device == "cpu" && cpus_used(each) < most / 2;
  };
  candidates.erase(std::remove_if(candidates.begin() + 1, candidates.end(), leaves_most_idle), candidates.end());
  return candidates;
}

std::set<std::string> batch_dimensions(const SubjectSettings& candidate) {
  const Model model = read_model(candidate.subject);
  const Entry* entry = model.entry(candidate.subject.entry);
  std::set<std::string> names;
  if (entry == nullptr || model.language) return names;
  for (const auto& [input, axis] :
       open_batch_axes({.inputs = entry->inputs, .hints = entry->hints, .sizes = entry->sizes})) {
    names.emplace(batch_dim);
    if (const auto& own = entry->inputs[input].dim_names; axis < own.size()) names.insert(own[axis]);
  }
  return names;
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
