#pragma once

#include <cstdint>
#include <set>
#include <span>

#include "core/files.hpp"
#include "inferometer/records/timing.hpp"

namespace inferometer {

/// What this process has allocated and touched, which leaves out code and mapped files.
std::int64_t anonymous_bytes();

std::set<fs::path> mapped_files();

/// The phase of a `Memory` that holds what only the model's own child processes have, if it has any.
inline constexpr std::string_view helpers_phase = "helper_processes";

/// It holds for the rest of the process, and slows loading and running, so such a process is not timed.
void return_freed_blocks_at_once();

/// This process's resident memory since the meter was made, less the tensors that the harness holds.
class MemoryMeter {
 public:
  MemoryMeter();

  /// To be called just before the harness starts to hold more, so that an earlier peak is not discounted too.
  void note_peak();
  void set_harness_bytes(std::uint64_t bytes);
  /// Puts all that was allocated since the last step down to this one.
  void note_step(const std::string& name);
  /// Pages of `model_files` that the runtime maps count as the model's own. Freed memory goes back to the system
  /// first, which would slow the next runs.
  Memory read(std::span<const fs::path> model_files);

 private:
  std::uint64_t baseline_ = 0;
  std::int64_t allocated_ = 0;
  std::uint64_t harness_ = 0;
  std::uint64_t most_harness_ = 0;
  std::uint64_t peak_ = 0;
  long ended_helpers_faults_ = 0;  ///< As of the last step.
  bool has_had_helpers_ = false;
  std::vector<std::pair<std::string, std::int64_t>> steps_;
};

}  // namespace inferometer
