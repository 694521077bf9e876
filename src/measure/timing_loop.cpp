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

class Runner {
 public:
  struct Moments {
    Clock::time_point start;
    Clock::time_point launched;
    Clock::time_point finished;
  };

  Runner(const Rig& rig, Timed timed)
      : rig_(rig),
        end_to_end_(timed == Timed::end_to_end),
        restores_(!end_to_end_ && rig.session->overwrites_inputs()),
        asynchronous_(rig.session->asynchronous()) {}

  void restore_inputs() const {
    if (restores_) write_inputs();
  }

  [[gnu::always_inline]] Moments run() const {
    RuntimeSession& session = *rig_.session;
    const auto start = Clock::now();
    if (end_to_end_) write_inputs();
    session.launch();
    const auto launched = Clock::now();
    if (!asynchronous_ && !end_to_end_) return {start, launched, launched};
    if (asynchronous_) session.wait();
    if (end_to_end_) {
      for (const std::size_t i : rig_.copied_outputs) session.read_output(i, rig_.outputs[i]);
    }
    return {start, launched, Clock::now()};
  }

 private:
  void write_inputs() const {
    for (const std::size_t i : rig_.copied_inputs) rig_.session->write_input(i, rig_.inputs[i]);
  }

  const Rig& rig_;
  bool end_to_end_;
  bool restores_;
  bool asynchronous_;
};

/// Returns how long it was busy doing so.
Nanoseconds wait_until(Clock::time_point due) {
  std::this_thread::sleep_until(due - waking_time);
  const auto woken = Clock::now();
  while (Clock::now() < due) {
  }
  return std::max(due - woken, 0ns);
}

}  // namespace

Block& TimingLoop::run(const Rig& rig, const BlockRequest& request) {
  const Runner runner(rig, request.timed);
  std::optional<DenormalScope> flushing;
  if (request.flush_denormals) flushing.emplace(true);
  std::vector<Sample>& samples = block_.samples;
  samples.clear();

  const ThreadTimes block_before{queue_.read(), thread_cpu_time()};
  const Nanoseconds cpu_before = process_cpu_time();
  std::optional<OwnTime> own_time;
  Nanoseconds watched{};
  block_.start = Clock::now();
  do {
    runner.restore_inputs();
    if (request.pause > 0ns) std::this_thread::sleep_for(request.pause);
    if (request.period > 0ns) {
      due_ = std::max(due_, Clock::now());  // lost time is not made up for
      std::this_thread::sleep_until(std::exchange(due_, due_ + request.period));
    }
    if (request.watch_after == samples.size()) own_time.emplace(queue_);

    const auto [start, launched, finished] = runner.run();

    samples.push_back({(launched - start).count(), (finished - start).count()});
    block_.wall = finished - block_.start;
    if (own_time) watched += finished - start;
    if (finished - start > long_run) process_cpu_time();
    if (rig.profiled) rig.session->after_profiled_run();
  } while (samples.size() < capacity && !request.is_met(samples.size(), block_.wall));
  block_.lost = own_time ? std::clamp(watched - own_time->read(), 0ns, watched) : 0ns;
  block_.cpu = process_cpu_time() - cpu_before;
  block_.thread_cpu = thread_cpu_time() - block_before.cpu;
  block_.queued = std::min(queue_.read() - block_before.queued, block_.wall);
  block_.spun = {};
  return block_;
}

Block& TimingLoop::serve(const Rig& rig, ArrivalQueue& queue, Nanoseconds free_at) {
  const Arrivals& arrivals = *queue.arrivals;
  const Runner runner(rig, arrivals.timed);
  prctl(PR_SET_TIMERSLACK, 1);
  block_.samples.clear();
  block_.spun = block_.lost = {};

  const ThreadTimes block_before{queue_.read(), thread_cpu_time()};
  const Nanoseconds cpu_before = process_cpu_time();
  block_.start = queue.start;
  std::this_thread::sleep_until(queue.start + free_at);
  while (queue.next == 0 || Clock::now() - queue.start < arrivals.max_time) {
    const std::size_t index = queue.next++;
    if (index >= arrivals.times.size()) break;
    const auto due = queue.start + arrivals.times[index];
    runner.restore_inputs();
    block_.spun += wait_until(due);
    const auto [start, launched, finished] = runner.run();
    block_.samples.push_back({.launch_ns = (launched - due).count(),
                              .total_ns = (finished - due).count(),
                              .waited_ns = (start - due).count()});
  }
  block_.wall = Clock::now() - queue.start;
  block_.cpu = process_cpu_time() - cpu_before;
  block_.thread_cpu = thread_cpu_time() - block_before.cpu;
  block_.queued = std::min(queue_.read() - block_before.queued, block_.wall);
  return block_;
}

}  // namespace inferometer
