// How `run` spends its time, and each notice about the times: provoked, and absent from the nearest healthy case.

#include "fake_machine.hpp"

namespace inferometer::fake {
namespace {

using namespace std::chrono_literals;

/// The message of the result's only notice, which must have this code.
std::string only_notice(const RunResult& result, const std::string& code) {
  REQUIRE(codes(result.notices) == code);
  return result.notices[0].message;
}

TEST_CASE("by default, five processes measure for 300 ms each") {
  const RunResult result = run({always(1)});
  CHECK(result.latency.process_medians_ms == std::vector<double>(5, 1));
  CHECK(result.latency.runs == 1500);
  CHECK(result.runs_per_s == exactly(1000));
  CHECK(result.latency.converged);
  CHECK(codes(result.notices) == "");
}

TEST_CASE("--time caps the measuring") { CHECK(run({always(1)}, {.time = 500ms}).latency.runs == 500); }

TEST_CASE("the median's interval is Student's, on the logarithms of the processes' medians") {
  // The base-2 logarithms are 0 to 3, with a standard error of 0.6455, and t with 3 degrees of freedom is 3.1824.
  const Latency latency = run({by_process({1, 2, 4, 8})}, {.runs = 10, .processes = 4}).latency;
  CHECK(latency.median_ms == exactly(3));
  CHECK(latency.median_interval_ms.value_or(Interval{}).low == within(1e-3, 0.6810));
  CHECK(latency.median_interval_ms.value_or(Interval{}).high == within(1e-3, 11.747));
}

TEST_CASE("a slow model gets fewer processes, and says so") {
  const RunResult slow_runs = run({always(200)}, {.time = 500ms, .warmup = 0});
  CHECK(slow_runs.latency.process_medians_ms.size() == 2);
  CHECK_SAYS(only_notice(slow_runs, "slow_model"), "only 2 runs in 2 processes");

  // A third process would end after the ten seconds that a user is expected to wait.
  const RunResult slow_load = run({.ms = always(1), .load_ms = 3400});
  CHECK(slow_load.latency.process_medians_ms.size() == 2);
  CHECK(slow_load.load.total_ms == exactly(3400));
  CHECK_SAYS(only_notice(slow_load, "slow_model"), "loading and the first run take 3.40 s");
}

TEST_CASE("the throughput of instances adds up") {
  CHECK(run({always(20)}, {.runs = 10, .instances = 4}).runs_per_s == exactly(200));
}

TEST_CASE("a few stalls do not squeeze the histogram into one bin") {
  // The usual runs take 1.0 to 1.9 ms, and every twentieth run 500 ms.
  const Script script{
      [](const Run& run) { return slow_every(20, 1 + 0.1 * static_cast<double>(run.number % 10), 500)(run); }};
  const std::vector<std::uint64_t> counts = run(script, {.runs = 100}).latency.histogram.counts;
  CHECK(std::ranges::max(counts) <= 20);
  CHECK(counts.back() == 5);
}

TEST_CASE("quick cases run no more often than slow ones") {
  const Script script{[](const Run& run) { return 0.1 + run.input; }};
  for (Options options : {Options{}, {.time = 500ms}, {.runs = 4}, {.processes = 2, .instances = 2}}) {
    options.cases = {0, 2, 2, 2};
    const RunResult result = run(script, options);
    CHECK(result.latency.mean_ms == exactly(1.6));
    REQUIRE(result.cases.size() == 4);
    for (const CaseLatency& each : result.cases) {
      CHECK(each.latency.runs * 4 == result.latency.runs);
      CHECK(each.latency.median_ms == exactly(each.name == "0" ? 0.1 : 2.1));
    }
  }
}

TEST_CASE("a long pass over the cases is spread over the processes") {
  const RunResult result = run({always(20)}, {.cases = std::vector<float>(60)});
  CHECK(result.latency.process_medians_ms.size() == 5);
  CHECK(result.latency.runs == 60);
  CHECK(result.cases.size() == 60);
}

TEST_CASE("runs that get steadily slower or faster are drifting") {
  const auto changing_by = [](double step_ms) {
    return Script{[=](const Run& run) { return 10 + step_ms * static_cast<double>(run.number); }};
  };
  const Options options{.runs = 64, .warmup = 0};
  CHECK_SAYS(only_notice(run(changing_by(0.1), options), "drifting"), "steadily slower within each process");
  CHECK_SAYS(only_notice(run(changing_by(-0.1), options), "drifting"), "steadily faster within each process");
  CHECK(codes(run(changing_by(0.01), options).notices) == "");

  const Script one_step{[](const Run& run) { return run.number < 32 ? 10 : 12; }};
  CHECK(codes(run(one_step, options).notices) == "");

  const Script ageing{[](const Run& run) { return 10 + run.process; }};
  const RunResult across = run(ageing, {.runs = 10, .processes = 16});
  REQUIRE(codes(across.notices) == "drifting unsteady");
  CHECK_SAYS(across.notices[0].message, "steadily slower from process to process");
}

TEST_CASE("runs that keep switching between two times have two modes") {
  CHECK_SAYS(only_notice(run({slow_every(3, 2, 8)}, {.runs = 90}), "two_modes"),
             "between about 2.00 ms and, for 33% of them, 8.00 ms");
  CHECK(codes(run({slow_every(3, 2, 2.2)}, {.runs = 90}).notices) == "");
}

TEST_CASE("a busy machine is named in place of the pattern that it makes") {
  // Of every 12 ms, the model works for 6 and waits for 6.
  const Script busy{.ms = always(2), .waiting_ms = slow_every(3, 0, 6)};
  CHECK_SAYS(only_notice(run(busy, {.runs = 90}), "busy_machine"), "waited for a CPU 50% of the time");
  CHECK(run(busy, {.runs = 90}).latency.mean_waiting_ms.value_or(0) == exactly(2));

  const RunResult nearly_quiet = run({.ms = always(2), .waiting_ms = always(0.08)}, {.runs = 90});
  CHECK(codes(nearly_quiet.notices) == "");
  CHECK_FALSE(nearly_quiet.latency.mean_waiting_ms);
}

TEST_CASE("processes whose medians differ by over a half are unsteady") {
  CHECK_SAYS(only_notice(run({by_process({2, 3.1})}), "unsteady"), "from 2.00 ms to 3.10 ms");
  CHECK(codes(run({by_process({2, 2.9})}).notices) == "");
}

TEST_CASE("a run under ten microseconds is mostly overhead") {
  CHECK(codes(run({always(0.009)}, {.runs = 10}).notices) == "mostly_overhead");
  CHECK(codes(run({always(0.011)}, {.runs = 10}).notices) == "");
}

TEST_CASE("threads that stay busy through the pauses spin") {
  const Options options{.runs = 100, .pause = 3ms};
  const std::string message = only_notice(run({.ms = always(1), .spins = true}, options), "threads_spin");
  CHECK_SAYS(message, "at least 1.0 CPUs");
  CHECK_SAYS(message, "--option spinning=within_runs");
  CHECK(codes(run({always(1)}, options).notices) == "");
}

TEST_CASE("memory that grows with every run is a leak, and memory that grew once is not") {
  const auto growing_until = [](std::uint64_t last) {
    return Script{.ms = always(1),
                  .allocated_bytes = [=](const Run& run) { return 10'000 * std::min(run.number, last); }};
  };
  CHECK_SAYS(only_notice(run(growing_until(UINT64_MAX), {.runs = 200}), "memory_grows"), "10.0 kB with every run");
  CHECK(codes(run(growing_until(100), {.runs = 200}).notices) == "");
}

TEST_CASE("denormal numbers are named only where they cost time") {
  const auto unflushed = [](double ms) {
    return Script{.ms = [=](const Run& run) { return run.flushes_denormals ? 1 : ms; }, .meets_denormals = true};
  };
  CHECK_SAYS(only_notice(run(unflushed(3), {.runs = 5}), "slow_denormals"), "it takes 3.00 ms, but 1.00 ms when");
  CHECK(codes(run(unflushed(1.1), {.runs = 5}).notices) == "");
}

}  // namespace
}  // namespace inferometer::fake
