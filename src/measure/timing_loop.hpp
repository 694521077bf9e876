#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/samples.hpp"
#include "core/units.hpp"
#include "measure/cpu_time.hpp"
#include "workload/workload.hpp"

namespace inferometer {

/// A block has at least one run. It ends when both minimums are met, or either maximum.
struct BlockRequest {
  std::uint64_t min_runs = 1;
  std::uint64_t max_runs = UINT64_MAX;
  Nanoseconds min_time{};
  Nanoseconds max_time = Nanoseconds::max();
  Timed timed = Timed::compute;
  Nanoseconds pause{};                       ///< An untimed rest before each run.
  std::optional<std::uint64_t> watch_after;  ///< Fills in the block's `lost`, for the runs after so many.
  Nanoseconds period{};                      ///< Runs start no more often than this; the wait is untimed.
  bool flush_denormals = false;              ///< On the calling thread, whatever the subject's options say.
  bool continues = false;                    ///< As in a Step, for runs that have none of their own.

  bool is_met(std::uint64_t runs, Nanoseconds elapsed) const {
    return runs >= max_runs || elapsed >= max_time || (runs >= min_runs && elapsed >= min_time);
  }
};

/// Requests that are served in order of arrival, each by the first instance that is free.
struct Arrivals {
  std::vector<Nanoseconds> times;  ///< From the start of the block; negative for those that are already waiting.
  std::vector<Step> steps;         ///< One for each.
  Nanoseconds max_time{};          ///< No request but the first is taken up after this.
  Timed timed = Timed::compute;
  std::vector<Nanoseconds> free_at;  ///< When each instance is done with its last request of the block before.
};

/// What the instances share while they serve.
struct ArrivalQueue {
  const Arrivals* arrivals;
  Clock::time_point start = Clock::now();
  std::atomic<std::size_t> next = 0;
};

/// Where other threads help, the calling thread may be waiting for those, and that is the subject's own doing.
inline bool works_alone(Nanoseconds cpu, Nanoseconds thread_cpu) { return cpu <= thread_cpu + thread_cpu / 50; }

/// The runs of one instance.
struct Block {
  std::vector<Sample> samples;
  std::vector<std::int64_t> steps_ns;  ///< The time of each later step, run after run. All runs have equally many.
  std::size_t instance = 0;
  Clock::time_point start;
  Nanoseconds wall{};
  Nanoseconds cpu{};         ///< Of all the process's threads, over the whole block; shared out among instances.
  Nanoseconds span{};        ///< From the first instance's start to the last one's end, shared out likewise.
  Nanoseconds thread_cpu{};  ///< Of the calling thread alone.
  Nanoseconds queued{};      ///< How long the calling thread was ready to run but had no CPU.
  Nanoseconds spun{};        ///< Our own busy waiting for arrivals.
  Nanoseconds set_up{};      ///< Our own work between the runs.
  Nanoseconds lost{};        ///< Of the watched runs' time, how much the machine kept the calling thread from its CPU.

  /// Removes the runs at the positions for which `is_dropped` holds, with their steps and their share of the CPU time.
  void drop_runs(const std::function<bool(std::size_t)>& is_dropped);
};

/// The one loop that times every runtime, on the thread that made it. Between its clock reads it allocates nothing and
/// makes no system call.
class TimingLoop {
 public:
  /// A longer request is cut short here, and the caller asks again.
  static constexpr std::size_t capacity = 1 << 13;

  /// Each block is valid until the next call. Sharing out is left to the caller.
  /// With `steps`, it makes one run for each at most. Without, it repeats the case that is in place.
  Block& run(Workload& workload, const BlockRequest& request, std::span<const Step> steps = {});
  /// There are at most `capacity` arrivals. Each sample counts from its arrival, and no request waits for our set-ups.
  Block& serve(Workload& workload, ArrivalQueue& queue, Nanoseconds free_at);

 private:
  RunQueueClock queue_;
  Clock::time_point due_;                                  ///< Of the next run, with a period.
  Block block_{.samples = std::vector<Sample>(capacity)};  // touched now, so that no run pays for a page fault
};

}  // namespace inferometer
