#pragma once

#include <span>

#include "inferometer/result.hpp"
#include "stats/estimate.hpp"
#include "worker/protocol.hpp"

namespace inferometer {

/// What one process adds to a result, beside its samples.
struct ProcessFacts {
  Status status;
  Memory memory;
  double first_run_ms = 0;
  double unload_ms = 0;
};

/// Medians over the processes.
LoadRecord summarise_load(std::span<const ProcessFacts> processes);
Memory summarise_memory(std::span<const ProcessFacts> processes);
/// The load's total, with each process's own.
Observed observe_load_ms(std::span<const ProcessFacts> processes);
double instance_load_ms(std::span<const ProcessFacts> processes, std::size_t instance);

}  // namespace inferometer
