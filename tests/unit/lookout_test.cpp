// A comparison that ends early must still catch rare slow runs.

#include <random>

#include "fake_machine.hpp"

namespace inferometer::fake {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a steady model passes the gate with few runs in pairs") {
  const CompareResult result = compare({{always(3.2)}, {always(3.2)}}, {.gate = true});
  CHECK(result.gate == Gate::pass);
  CHECK(result.sets == 5);
  CHECK(result.measured < 2300ms);
  // 1.4 s hold 437 runs, which show one slow run in 146 with a chance of 95%.
  CHECK(result.entries[1].could_miss_one_in == 146);
  CHECK(result.entries[0].could_miss_one_in < 50);
}

TEST_CASE("without the gate, or if they are quick, equal subjects are both watched") {
  for (const CompareEntry& entry : compare({{always(3.2)}, {always(3.2)}}).entries)
    CHECK(entry.could_miss_one_in >= 146);
  for (const CompareEntry& entry : compare({{always(2)}, {always(2)}}, {.gate = true}).entries)
    CHECK(entry.could_miss_one_in >= 234);
}

TEST_CASE("a slow run that comes only after a short process has ended counts by what it costs") {
  for (const auto& [usual_ms, period] : {std::pair{2.0, 100}, {0.3, 230}, {0.05, 230}}) {
    CAPTURE(usual_ms);
    const Script steady{always(usual_ms)};
    const Script stalling{slow_every(period, usual_ms, usual_ms * (1 + 0.2 * period))};
    const CompareResult result = compare({steady, stalling}, {.gate = true});
    CHECK(result.gate != Gate::pass);
    CHECK(result.entries[1].ratio.value_or(0) == within(0.1, 1.2));

    const Speed mended = compare({stalling, {always(1.05 * usual_ms)}}, {.gate = true}).entries[1].speed;
    CHECK(mended != Speed::slower);
    CHECK(mended != Speed::equivalent);
  }
}

TEST_CASE("no pattern of slow runs that a lookout meets passes the gate") {
  const auto passes = [](double usual_ms, const PerRun& ms) {
    return compare({{always(usual_ms)}, {ms}}, {.gate = true}).gate == Gate::pass;
  };
  CHECK_FALSE(passes(1, [](const Run& run) { return run.number % 100 >= 90 ? 6 : 1; }));
  CHECK_FALSE(passes(1, [](const Run& run) { return run.number > 100 ? 2 : 1; }));
  CHECK_FALSE(passes(1, [](const Run& run) { return run.number > 100 ? 1.08 : 1; }));
  for (const std::uint64_t period : {150, 200, 300, 400, 500}) {
    CAPTURE(period);
    CHECK_FALSE(passes(2, slow_every(period, 2, 200)));
  }
  CHECK_FALSE(passes(0.05, slow_every(1800, 0.05, 45)));
}

TEST_CASE("slow runs that matter at a small margin do not pass it") {
  CHECK(compare({{always(1)}, {slow_every(150, 1, 2.5)}}, {.margin = 0.003, .gate = true}).gate != Gate::pass);
}

TEST_CASE("a result claims no period longer than its longest process") {
  std::uint64_t longest = 0;
  const Script script{[&](const Run& run) {
    longest = std::max(longest, run.number);
    return run.process % 2 == 0 ? 0.05 : 0.052;
  }};
  CHECK(compare({{always(0.051)}, script}, {.processes = 30}).entries[1].could_miss_one_in <= longest);
}

TEST_CASE("a slow spell of the machine's does not start the comparison again") {
  const Script script{[](const Run& run) { return run.now_ms > 1000 && run.now_ms < 1400 ? 2 : 1; }};
  const CompareResult result = compare({script, script}, {.gate = true});
  CHECK(result.gate == Gate::pass);
  CHECK(result.entries[1].latency.processes == 5);
}

TEST_CASE("one slow run in a hundred does not pass the gate" * doctest::test_suite("simulation")) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Script mutant{[&](const Run&) { return random() % 100 == 0 ? 16 : 2; }};
    CHECK(compare({{always(2)}, mutant}, {.gate = true, .seed = seed}).gate != Gate::pass);
  }
}

TEST_CASE("neither waiting for a CPU nor one stall starts the comparison again") {
  const auto sets_made = [](const Script& script) {
    return compare({{always(1)}, script}, {.gate = true}).entries[1].latency.processes;
  };
  CHECK(sets_made({.ms = always(1), .waiting_ms = slow_every(3, 0, 4)}) == 5);
  CHECK(sets_made({[](const Run& run) { return run.number == 300 ? 5 : 1; }}) == 5);
}

TEST_CASE("outputs that go wrong during a lookout fail the gate") {
  const Script ageing{always(2), [](const Run& run) { return run.number > 200 ? 1 : 0; }};
  CHECK(compare({{always(2)}, ageing}, {.gate = true}).gate == Gate::fail);
}

}  // namespace
}  // namespace inferometer::fake
