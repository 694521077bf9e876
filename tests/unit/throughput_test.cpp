// What instances get done together, and what the search for throughput chooses among known run times.

#include <cmath>

#include "fake_machine.hpp"

namespace inferometer::fake {
namespace {

const CompareEntry& best_of(const CompareResult& result) { return result.entries.at(result.best.value_or(-1)); }

/// A call costs 8 ms and each item 1 ms, until a batch beyond 16 no longer fits the caches. Threads share the work at
/// a loss.
double batched_ms(const Run& run) {
  const auto batch = static_cast<double>(run.last_tensor.shape()[0]);
  return (8 + batch * (batch > 16 ? 2 : 1)) / std::pow(run.subject.threads, 0.8);
}

TEST_CASE("the search finds the best batch, and fills the CPUs") {
  const CompareResult result = tune_throughput({{batched_ms}}, {.cpus = 4});
  CHECK(best_of(result).subject.label == "A@instances=4@batch=16");
  CHECK(best_of(result).items_per_s.value_or(0) == exactly(4 * 16 / 0.024));
  CHECK(best_of(result).ratio.value_or(0) == exactly(24.0 / 64 / 9));
  CHECK(std::ranges::max(result.entries, {}, &CompareEntry::items_per_run).items_per_run == 64);
}

TEST_CASE("a bound can make threads better than instances") {
  // Within 10 ms, one thread does a batch of 2, two threads one of 8, and four one of 16: 800, 1,639 and 2,021 a
  // second.
  const CompareResult result = tune_throughput({{batched_ms}}, {.cpus = 4, .require = {"p99<=10.1ms"}});
  CHECK(best_of(result).subject.label == "A@threads=4@batch=16");
  CHECK(best_of(result).budgets.at(0).verdict == BudgetVerdict::met);
}

TEST_CASE("a tail that a screening does not meet still rules a batch out") {
  const Script stalling{[](const Run& run) { return batched_ms(run) * (run.number % 45 == 0 ? 2 : 1); }};
  CHECK(best_of(tune_throughput({stalling}, {.require = {"p99<=33ms"}})).subject.label == "A@batch=8");
}

TEST_CASE("a slow moment of the machine does not rule the best out") {
  const Script unlucky{[](const Run& run) { return batched_ms(run) * (run.process <= 2 ? 2 : 0.8); }};
  CHECK(best_of(tune_throughput({{batched_ms}, unlucky})).subject.label == "B@batch=16");
}

TEST_CASE("a model with other outputs does not win, however much it does") {
  const Script quick_and_wrong{[](const Run& run) { return batched_ms(run) / 4; }, always(1)};
  const CompareResult result = tune_throughput({{batched_ms}, quick_and_wrong});
  CHECK(best_of(result).subject.label == "A@batch=16");
  CHECK_SAYS(result.conclusion, "B@batch=16 did 2667, but its outputs differ");
}

TEST_CASE("a candidate that fails while its bound is checked costs only its row") {
  const Script frail{[](const Run& run) -> double {
    if (run.number > 150) throw Error(ErrorKind::crash, "it crashed");
    return batched_ms(run) / 2;
  }};
  CHECK(best_of(tune_throughput({{batched_ms}, frail}, {.require = {"p99<=1s"}})).subject.label.starts_with("A"));
}

TEST_CASE("rests count against no instance") {
  const std::vector<Script> same(2, {always(1)});
  CHECK(compare(same, {.pause = std::chrono::milliseconds(5), .instances = 2}).entries[1].items_per_s.value_or(0) ==
        exactly(2000));
}

TEST_CASE("where a batch gains nothing, the default stays") {
  const CompareResult result = tune_throughput({{[](const Run& run) { return 5.0 * run.last_tensor.shape()[0]; }}});
  CHECK(result.best == 0);
  CHECK(result.conclusion.starts_with("Keep A as it is: it does 200 items a second"));
}

}  // namespace
}  // namespace inferometer::fake
