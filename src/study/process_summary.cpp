#include "study/process_summary.hpp"

#include <algorithm>
#include <functional>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

template <class Field>
std::vector<double> values_of(std::span<const ProcessFacts> processes, Field field) {
  std::vector<double> values;
  values.reserve(processes.size());
  for (const ProcessFacts& process : processes) values.push_back(static_cast<double>(std::invoke(field, process)));
  return values;
}

using Steps = std::vector<std::pair<std::string, double>>;

/// Each step's value in every process. A cache that the first process fills can give the later ones other steps.
std::vector<std::pair<std::string, std::vector<double>>> by_step(std::span<const ProcessFacts> processes,
                                                                 Steps (*steps_of)(const ProcessFacts&)) {
  std::vector<std::pair<std::string, std::vector<double>>> steps;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    for (const auto& step : steps_of(processes[i])) {
      auto known = std::ranges::find_if(steps, [&](const auto& each) { return each.first == step.first; });
      if (known == steps.end()) known = steps.emplace(known, step.first, std::vector<double>(processes.size()));
      known->second[i] = step.second;
    }
  }
  return steps;
}

Steps phase_times(const ProcessFacts& process) {
  Steps steps;
  for (const LoadPhase& phase : process.status.phases) steps.emplace_back(phase.name, to_ms(phase.time));
  return steps;
}

Steps phase_bytes(const ProcessFacts& process) {
  return {process.memory.phases_bytes.begin(), process.memory.phases_bytes.end()};
}

}  // namespace

LoadRecord summarise_load(std::span<const ProcessFacts> processes) {
  LoadRecord load;
  const auto summarise = [&](const std::string& name, const std::vector<double>& times) {
    load.ranges_ms.emplace_back(name, Interval{std::ranges::min(times), std::ranges::max(times)});
    return median_of(times);
  };
  std::vector<double> totals(processes.size());
  for (const auto& [name, times] : by_step(processes, phase_times)) {
    load.total_ms += load.phases_ms.emplace_back(name, summarise(name, times)).second;
    std::ranges::transform(totals, times, totals.begin(), std::plus{});
  }
  totals.push_back(load.total_ms);  // a sum of medians can lie outside the processes' own sums
  summarise("total", totals);
  load.first_run_ms = summarise("first_run", values_of(processes, &ProcessFacts::first_run_ms));
  load.unload_ms = summarise("unload", values_of(processes, &ProcessFacts::unload_ms));
  return load;
}

Memory summarise_memory(std::span<const ProcessFacts> processes) {
  Memory memory;
  for (const auto field : {&Memory::peak_bytes, &Memory::steady_bytes, &Memory::model_bytes}) {
    const auto bytes = [&](const ProcessFacts& process) { return process.memory.*field; };
    memory.*field = static_cast<std::uint64_t>(median_of(values_of(processes, bytes)));
  }
  std::vector<double> on_device;
  for (const ProcessFacts& process : processes) {
    if (const auto& bytes = process.memory.device_bytes) on_device.push_back(static_cast<double>(*bytes));
  }
  if (!on_device.empty()) memory.device_bytes = static_cast<std::uint64_t>(median_of(on_device));
  for (const auto& [name, bytes] : by_step(processes, phase_bytes))
    memory.phases_bytes.emplace_back(name, median_of(bytes));
  return memory;
}

Observed observe_load_ms(std::span<const ProcessFacts> processes) {
  const auto total_ms = [](const ProcessFacts& process) { return summarise_load({&process, 1}).total_ms; };
  return {summarise_load(processes).total_ms, values_of(processes, total_ms)};
}

double instance_load_ms(std::span<const ProcessFacts> processes, std::size_t instance) {
  return median_of(
      values_of(processes, [&](const ProcessFacts& each) { return to_ms(each.status.instances[instance].load_time); }));
}

}  // namespace inferometer
