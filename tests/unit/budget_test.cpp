// The verdicts on budgets for known run times, and how long they take.

#include <random>

#include "fake_machine.hpp"
#include "result/budgets.hpp"
#include "stats/estimate.hpp"

namespace inferometer::fake {
namespace {

using namespace std::chrono_literals;

std::string verdicts(const std::vector<BudgetCheck>& checks) {
  std::string all;
  for (const BudgetCheck& check : checks) all += (all.empty() ? "" : " ") + std::string(to_string(check.verdict));
  return all;
}

TEST_CASE("a quantile's interval is the textbook's") {
  // Tables of the sign test give the 40th and the 61st of 100 values for the median, at 95%.
  Distribution values;
  for (int rank = 1; rank <= 100; ++rank) values.add(rank);
  CHECK(quantile_interval(values, 0.5, 0.95).low == exactly(40));
  CHECK(quantile_interval(values, 0.5, 0.95).high == exactly(61));
  // All of n values lie below the 99th percentile with a chance of 0.99^n, which falls under 2.5% at n = 368.
  while (values.size() < 367) values.add(1);
  CHECK(std::isinf(quantile_interval(values, 0.99, 0.95).high));
  values.add(1);
  CHECK(quantile_interval(values, 0.99, 0.95).high == 100);
}

TEST_CASE("a percentile gets the runs that it needs") {
  const RunResult result = run({always(15)}, {.require = {"p99<=20ms"}});
  CHECK(verdicts(result.budgets) == "met");
  CHECK(result.latency.runs >= 1000);
  CHECK(result.latency.runs < 1100);
  CHECK(run({always(15)}, {.cases = {1, 2, 3}, .require = {"p99<=20ms"}}).latency.runs >= 1000);
  CHECK(run({always(1)}, {.rate = 20, .require = {"p99<=20ms"}}).latency.runs >= 1000);
  const CompareEntry entry = compare({{always(15)}, {always(15)}}, {.require = {"p99<=20ms"}}).entries[1];
  CHECK(verdicts(entry.budgets) == "met");
  CHECK(entry.latency.runs >= 1000);
  CHECK(entry.latency.runs < 1300);
}

TEST_CASE("a tail that a default run would not meet misses the budget") {
  const Script stalling{slow_every(40, 15, 60)};
  CHECK(run(stalling).latency.max_ms == exactly(15));
  CHECK(verdicts(run(stalling, {.require = {"p99<=20ms", "median<=20ms"}}).budgets) == "missed met");
}

TEST_CASE("a budget that is far off costs no further runs") {
  const RunResult result = run({always(500)}, {.require = {"p99<=20ms"}});
  CHECK(verdicts(result.budgets) == "missed");
  CHECK(result.latency.runs == 10);
}

TEST_CASE("too few runs leave a percentile undecided, and say what it takes") {
  const BudgetCheck capped = run({always(10)}, {.time = 1s, .require = {"p99<=20ms"}}).budgets[0];
  CHECK(capped.verdict == BudgetVerdict::undecided);
  CHECK_SAYS(capped.doubt, "p99 needs 1000 runs, and there were 100; give --time 11s");
  CHECK(verdicts(run({always(10)}, {.time = 11s, .require = {"p99<=20ms"}}).budgets) == "met");

  const RunResult endless = run({always(100)}, {.require = {"p99.99<=1s"}});
  CHECK(verdicts(endless.budgets) == "undecided");
  CHECK(endless.latency.processes == 5);
}

TEST_CASE("processes on both sides of the limit leave it undecided") {
  const RunResult result = run({by_process({0.9, 1.1})}, {.require = {"mean<=1ms"}});
  CHECK(verdicts(result.budgets) == "undecided");
  CHECK(result.latency.processes == 40);
}

TEST_CASE("a figure that equals its limit seldom gets a verdict") {
  // Each process is off by its own 3%, and each run by 10%. The true 90th percentile is then exp(1.2816 * 0.1044).
  int verdicts_given = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    double offset = 0;
    const Script noisy{[&](const Run& run) {
      if (run.number == 1) offset = 0.03 * normal(random);
      return 10 * std::exp(offset + 0.1 * normal(random));
    }};
    verdicts_given += verdicts(run(noisy, {.require = {"p90<=11.432ms"}}).budgets) == "undecided" ? 0 : 1;
  }
  CHECK(verdicts_given <= 5);
}

TEST_CASE("a mean waits for a rare slow run") {
  CHECK(verdicts(run({slow_every(40, 10, 400)}, {.require = {"mean<=12ms"}}).budgets) != "met");
}

TEST_CASE("some of the cases do not speak for all") {
  const Script by_input{[](const Run& run) { return run.input; }};
  std::vector<float> rising(700, 2);
  rising.resize(1000, 22);
  const Options start{
      .time = 2s, .processes = 5, .cases = rising, .require = {"p90<=10ms", "load<=1s"}, .is_stream = true};
  CHECK(verdicts(run(by_input, start).budgets) == "undecided met");
  CHECK(verdicts(compare({by_input, by_input}, start).entries[1].budgets) == "undecided met");

  // Three heavy cases make the mean 4.1 ms, and a sample may hold any number of them.
  std::vector<float> rare(997, 2);
  rare.resize(1000, 700);
  Options sampled{.time = 1s, .cases = rare, .require = {"mean<=3ms", "median<=3ms"}};
  CHECK(verdicts(compare({by_input, by_input}, sampled).entries[1].budgets) == "undecided met");
  sampled.time.reset();
  CHECK(compare({by_input, by_input}, sampled).entries[1].budgets[0].value == within(0.01, 4.094));
}

TEST_CASE("a queue that grows misses any budget of latency") {
  CHECK(verdicts(run({always(10)}, {.rate = 200, .require = {"median<=1h", "load<=1s"}}).budgets) == "missed met");
}

TEST_CASE("relative budgets are of the baseline's figure, and join the gate") {
  const std::vector<Script> scripts{{.ms = always(1), .load_ms = 100}, {.ms = always(1), .load_ms = 130}};
  const CompareResult result = compare(scripts, {.gate = true, .require = {"load<=1.2x", "p90<=1.01x"}});
  CHECK(verdicts(result.entries[1].budgets) == "missed met");
  CHECK(result.entries[1].budgets[0].value == exactly(1.3));
  CHECK(result.gate == Gate::fail);
  CHECK_SAYS(result.conclusion, "B misses load<=1.2x, at 1.300 times the baseline's.");
  CHECK(compare(scripts, {.gate = true, .require = {"load<=1.4x"}}).gate == Gate::pass);
}

TEST_CASE("a tail that costs little in all misses a relative percentile") {
  const CompareEntry entry = compare({{always(1)}, {slow_every(37, 1, 1.5)}}, {.require = {"p99<=1.1x"}}).entries[1];
  CHECK(entry.speed == Speed::equivalent);
  CHECK(verdicts(entry.budgets) == "missed");
}

TEST_CASE("a budget that only the waiting for a CPU may have broken is undecided") {
  const Script crowded{.ms = always(1), .waiting_ms = slow_every(3, 0, 4)};
  const Options options{.require = {"p99<=2ms", "p99<=0.5ms", "p99<=9ms"}};
  CHECK(verdicts(run(crowded, options).budgets) == "undecided missed met");
  CHECK(verdicts(compare({crowded, crowded}, options).entries[1].budgets) == "undecided missed met");
}

TEST_CASE("a baseline that breaks the budget does not fail the subject that mends it") {
  const CompareResult result = compare({{always(3)}, {always(1)}}, {.gate = true, .require = {"median<=2ms"}});
  CHECK(result.entries[0].budgets.empty());
  CHECK(result.gate == Gate::pass);
}

TEST_CASE("tune takes the fastest that meets the budgets") {
  const std::vector<Script> scripts{{always(4)}, {.ms = always(1), .load_ms = 900}, {always(2)}};
  CHECK(tune(scripts, {.require = {"load<=500ms"}}).best == 2);
  const std::vector<Script> slower{{.ms = always(1), .load_ms = 900}, {always(3)}, {always(2)}};
  CHECK(tune(slower, {.require = {"load<=500ms"}}).best == 2);
  const CompareResult none = tune(slower, {.require = {"load<=0.1ms"}});
  CHECK(verdict_of(none.entries.at(none.best.value_or(-1)).budgets) == BudgetVerdict::missed);
}

}  // namespace
}  // namespace inferometer::fake
