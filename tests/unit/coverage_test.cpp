// How often `run`'s 95% interval holds the true median, on simulated run times.

#include <cmath>
#include <numbers>
#include <random>

#include <doctest/doctest.h>

#include "study/run_schedule.hpp"

using namespace inferometer;
using namespace std::chrono_literals;

namespace {

constexpr int trials = 1000;
constexpr double true_median_ms = 10;

/// Log-normal run times: each process has an offset, and each run remembers the one before.
class Machine {
 public:
  Machine(double correlation, double offset_deviation, double run_deviation = 0.03)
      : correlation_(correlation), offset_(offset_deviation), run_(run_deviation) {}

  /// Moves the level that all of the next command's processes share.
  void drift(double deviation) { level_ = deviation * normal(); }

  Block run_process(const BlockRequest& request) {
    const double offset = level_ + offset_ * normal();
    double noise = normal();
    Block block;
    do {
      noise = correlation_ * noise + std::sqrt(1 - correlation_ * correlation_) * normal();
      const std::int64_t time = std::llround(true_median_ms * 1e6 * std::exp(offset + run_ * noise));
      block.samples.push_back({time, time});
      block.wall += Nanoseconds(time);
    } while (!request.is_met(block.samples.size(), block.wall));
    block.span = block.wall;
    return block;
  }

 private:
  // The standard's distributions differ between libraries; its engines do not.
  double uniform() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  double correlation_;
  double offset_;
  double run_;
  double level_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the test must repeat
};

Latency measure(Machine& machine, const TimingSettings& timing) {
  const RunSchedule schedule(timing, 1, false);
  LatencyRecorder recorder;
  do {
    recorder.add(machine.run_process(schedule.timed_runs()));
    recorder.end_process();
  } while (schedule.wants_process(recorder, recorder.wall(), recorder.wall()));
  return recorder.summarise(Timed::compute);
}

void check_coverage(const TimingSettings& timing) {
  for (const double correlation : {0.0, 0.5, 0.9}) {
    // Offsets near 4% are the hardest for early stopping, since the interval is then about as wide as it may be.
    for (const double offset : {0.01, 0.03, 0.04, 0.1}) {
      Machine machine(correlation, offset);
      int held = 0;
      for (int trial = 0; trial < trials; ++trial) {
        const Interval interval = measure(machine, timing).median_interval_ms.value_or(Interval{});
        if (interval.low <= true_median_ms && true_median_ms <= interval.high) ++held;
      }
      CAPTURE(correlation);
      CAPTURE(offset);
      CHECK(held >= 920);
      // With smaller offsets or more processes, most of the interval allows for a drift that this machine lacks.
      if (offset == 0.1 && !timing.time) CHECK(held <= 980);
    }
  }
}

}  // namespace

TEST_CASE("the interval holds the true median by default" * doctest::test_suite("simulation")) { check_coverage({}); }

TEST_CASE("the interval holds the true median when --time may end early" * doctest::test_suite("simulation")) {
  check_coverage({.time = 12s});
}

TEST_CASE("the interval holds the next command's median on a machine that drifts" * doctest::test_suite("simulation")) {
  Machine machine(0.5, 0.005);
  int held = 0;
  Interval last{};
  for (int trial = 0; trial < trials; ++trial) {
    machine.drift(0.012);
    const Latency latency = measure(machine, {});
    if (last.low <= latency.median_ms && latency.median_ms <= last.high) ++held;
    last = latency.median_interval_ms.value_or(Interval{});
  }
  // A 95% interval for a true value holds a second estimate of it 83 times in 100.
  CHECK(held >= 830);
  CHECK(held <= 980);
}

TEST_CASE("the interval is narrow on a steady machine") {
  Machine machine(0, 0.001, 0.001);
  const Interval interval = measure(machine, {}).median_interval_ms.value();
  CHECK(interval.high / interval.low < 1.006);
}

TEST_CASE("--time ends early only once the median is precise") {
  Machine steady(0, 0.001);
  const Latency early = measure(steady, {.time = 12s});
  CHECK(early.converged);
  CHECK(early.process_medians_ms.size() == 10);

  Machine unsteady(0, 0.2);
  const Latency late = measure(unsteady, {.time = 12s});
  CHECK_FALSE(late.converged);
  CHECK(late.mean_ms * static_cast<double>(late.runs) == doctest::Approx(12'600).epsilon(0.05));
}
