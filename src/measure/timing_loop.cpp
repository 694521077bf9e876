#include "measure/timing_loop.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <thread>

#include "runtime/denormals.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// After a run this long, a system call costs little and lets the kernel preempt us between runs instead of in one.
constexpr auto long_run = 100us;
/// Waking is late by up to this much, which must not count as time in the queue.
constexpr auto waking_time = 200us;

struct ThreadTimes {
  Nanoseconds queued{};
  Nanoseconds cpu{};
};

/// Tells how much of a stretch of time was the calling thread's own, and not taken by other processes or the host.
class OwnTime {
 public:
  explicit OwnTime(const RunQueueClock& queue) : queue_(&queue) {}

  /// A thread that never slept was working whenever it had a CPU. One that slept may have waited for a device or
  /// another thread, which counts, so only its time in the run queue is left out.
  Nanoseconds read() const {
    const Nanoseconds cpu = thread_cpu_time() - cpu_;
    return thread_sleeps() == sleeps_ ? cpu : Clock::now() - start_ - (queue_->read() - queued_);
  }

 private:
  const RunQueueClock* queue_;
  Clock::time_point start_ = Clock::now();
  Nanoseconds queued_ = queue_->read();
  long sleeps_ = thread_sleeps();
  Nanoseconds cpu_ = thread_cpu_time();
};

struct Moments {
  Clock::time_point start;
  Clock::time_point launched;
  Clock::time_point finished;
};

/// Makes room for the times of a run's later steps, before its clock starts.
std::span<std::int64_t> add_steps(const Workload& workload, std::vector<std::int64_t>& steps_ns) {
  const std::size_t count = workload.later_steps();
  steps_ns.resize(steps_ns.size() + count);
  return std::span(steps_ns).last(count);
}

/// The run starts earlier by what its set-up was charged.
[[gnu::always_inline]] inline Moments time_run(Workload& workload, const SetUp& set_up, Block& block) {
  const bool finishes_later = workload.finishes_later();
  const auto steps_ns = finishes_later ? add_steps(workload, block.steps_ns) : std::span<std::int64_t>();
  const auto start = Clock::now();
  workload.launch();
  const auto launched = Clock::now();
  if (!finishes_later) return {start - set_up.charged, launched, launched};
  for (auto last = launched; std::int64_t& step_ns : steps_ns) {
    workload.step();
    const auto now = Clock::now();
    step_ns = (now - std::exchange(last, now)).count();
  }
  workload.finish();
  return {start - set_up.charged, launched, Clock::now()};
}

/// Returns how long it was busy doing so.
Nanoseconds wait_until(Clock::time_point due) {
  std::this_thread::sleep_until(due - waking_time);
  const auto woken = Clock::now();
  while (Clock::now() < due) {
  }
  return std::max(due - woken, 0ns);
}

}  // namespace

void Block::drop_runs(const std::function<bool(std::size_t)>& is_dropped) {
  const std::size_t runs = samples.size();
  const std::size_t steps = steps_ns.size() / runs;
  std::size_t kept = 0;
  for (std::size_t run = 0; run < runs; ++run) {
    if (is_dropped(run)) continue;
    for (std::size_t step = 0; step < steps; ++step) steps_ns[kept * steps + step] = steps_ns[run * steps + step];
    samples[kept++] = samples[run];
  }
  samples.resize(kept);
  steps_ns.resize(kept * steps);
  cpu -= cpu * static_cast<std::int64_t>(runs - kept) / static_cast<std::int64_t>(runs);
}

Block& TimingLoop::run(Workload& workload, const BlockRequest& request, std::span<const Step> steps) {
  const std::size_t most_runs = steps.empty() ? capacity : std::min(capacity, steps.size());
  std::optional<DenormalScope> flushing;
  if (request.flush_denormals) flushing.emplace(true);
  std::vector<Sample>& samples = block_.samples;
  samples.clear();
  block_.steps_ns.clear();
  block_.spun = block_.set_up = {};

  const ThreadTimes block_before{queue_.read(), thread_cpu_time()};
  const Nanoseconds cpu_before = process_cpu_time();
  std::optional<OwnTime> own_time;
  Nanoseconds watched{};
  block_.start = Clock::now();
  do {
    const SetUp set_up =
        workload.set_up(steps.empty() ? Step{.continues = request.continues} : steps[samples.size()], request.timed);
    block_.set_up += set_up.own;
    if (request.pause > 0ns) std::this_thread::sleep_for(request.pause);
    if (request.period > 0ns) {
      due_ = std::max(due_, Clock::now());  // lost time is not made up for
      std::this_thread::sleep_until(std::exchange(due_, due_ + request.period));
    }
    if (request.watch_after == samples.size()) own_time.emplace(queue_);

    const auto [start, launched, finished] = time_run(workload, set_up, block_);

    samples.push_back(
        {(launched - start).count(), (finished - start).count(), 0, set_up.slot, workload.device_time().count()});
    block_.wall = finished - block_.start;
    if (own_time) watched += finished - start;
    if (finished - start > long_run) process_cpu_time();
    workload.after_run();
  } while (samples.size() < most_runs && !request.is_met(samples.size(), block_.wall));
  block_.lost = own_time ? std::clamp(watched - own_time->read(), 0ns, watched) : 0ns;
  block_.cpu = process_cpu_time() - cpu_before;
  block_.thread_cpu = thread_cpu_time() - block_before.cpu;
  block_.queued = std::min(queue_.read() - block_before.queued, block_.wall);
  return block_;
}

Block& TimingLoop::serve(Workload& workload, ArrivalQueue& queue, Nanoseconds free_at) {
  const Arrivals& arrivals = *queue.arrivals;
  prctl(PR_SET_TIMERSLACK, 1);
  block_.samples.clear();
  block_.steps_ns.clear();
  block_.spun = block_.set_up = block_.lost = {};

  const ThreadTimes block_before{queue_.read(), thread_cpu_time()};
  const Nanoseconds cpu_before = process_cpu_time();
  block_.start = queue.start;
  std::this_thread::sleep_until(queue.start + free_at);
  Nanoseconds lag{};  // how far our set-ups have put this instance behind the queue's clock
  while (queue.next == 0 || Clock::now() - queue.start < arrivals.max_time) {
    const std::size_t index = queue.next++;
    if (index >= arrivals.times.size()) break;
    const SetUp set_up = workload.set_up(arrivals.steps[index], arrivals.timed);
    block_.set_up += set_up.own;
    // Preparing for a request's shapes cannot begin before it has arrived.
    const auto arrived = queue.start + arrivals.times[index];
    lag = std::clamp(Clock::now() - set_up.charged - arrived, 0ns, lag + set_up.own);
    const auto due = arrived + lag;
    block_.spun += wait_until(due + set_up.charged);
    const auto [start, launched, finished] = time_run(workload, set_up, block_);
    block_.samples.push_back({.launch_ns = (launched - due).count(),
                              .total_ns = (finished - due).count(),
                              .waited_ns = (start - due).count(),
                              .slot = set_up.slot,
                              .device_ns = workload.device_time().count()});
    workload.after_run();
  }
  block_.wall = Clock::now() - lag - queue.start;
  block_.cpu = process_cpu_time() - cpu_before;
  block_.thread_cpu = thread_cpu_time() - block_before.cpu;
  block_.queued = std::min(queue_.read() - block_before.queued, block_.wall);
  return block_;
}

}  // namespace inferometer
