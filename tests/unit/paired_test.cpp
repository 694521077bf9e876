#include "stats/paired.hpp"

#include <cmath>
#include <functional>
#include <random>

#include <doctest/doctest.h>

namespace inferometer {
namespace {

constexpr double margin = 0.02;

/// Processes differ by 1%, runs by 2%, the machine drifts, and one run in 50 is hit by the host for a fifth of its
/// time.
class Simulation {
 public:
  /// `cost(n)` is the subject's time for its nth run, with the baseline's at 1.
  void add_set(PairedTimes& times, const std::function<double(int)>& cost) {
    const double luck = noise(0.01);
    const double baseline_luck = noise(0.01);
    std::vector<Turn> subject;
    std::vector<Turn> baseline;
    for (int round = 0; round < 16; ++round) {
      const double drift = noise(0.1);
      subject.push_back(turn(drift * luck * cost(2 * round), drift * luck * cost(2 * round + 1)));
      baseline.push_back(turn(drift * baseline_luck, drift * baseline_luck));
    }
    times.add_set(subject, baseline);
  }

  /// Stops at the first verdict.
  Gate gate(double ratio, double confidence) {
    return gate([&](int) { return ratio; }, confidence);
  }

  Gate gate(const std::function<double(int)>& cost, double confidence) {
    PairedTimes times;
    while (times.sets() < 40) {
      add_set(times, cost);
      if (!is_comparison_look(times.sets())) continue;
      if (const Gate gate = speed_gate(times.interval(confidence), margin); gate != Gate::undecided) return gate;
    }
    return Gate::undecided;
  }

  /// In 200 comparisons of 20 sets.
  int count_worse(const std::function<double(int)>& cost) {
    int worse = 0;
    for (int trial = 0; trial < 200; ++trial) {
      PairedTimes times;
      while (times.sets() < 20) add_set(times, cost);
      worse += times.slow_runs().worse ? 1 : 0;
    }
    return worse;
  }

 private:
  double noise(double deviation) { return std::exp(std::normal_distribution(0.0, deviation)(random_)); }
  double disturbed(double time) { return time * noise(0.02) * (random_() % 50 == 0 ? 1.2 : 1); }
  Turn turn(double first, double second) {
    const double a = disturbed(first);
    const double b = disturbed(second);
    return {.mean = (a + b) / 2, .slowest = std::max(a, b)};
  }

  std::mt19937_64 random_{7};  // NOLINT(bugprone-random-generator-seed): the test must repeat
};

TEST_CASE("at the margin, repeated looks at many subjects give a verdict in at most 5% of comparisons" *
          doctest::test_suite("simulation")) {
  Simulation simulation;
  for (const std::size_t subjects : {1, 8}) {
    int wrong = 0;
    for (int trial = 0; trial < 400; ++trial) {
      bool any = false;
      for (std::size_t i = 0; i < subjects; ++i)
        any |= simulation.gate(1 + margin, sequential_confidence(subjects)) != Gate::undecided;
      wrong += any ? 1 : 0;
    }
    CHECK(wrong <= 28);  // 20 expected at most, and chance adds up to two deviations
  }
}

TEST_CASE("away from the margin, the gate is right") {
  Simulation simulation;
  for (int trial = 0; trial < 200; ++trial) {
    CHECK(simulation.gate(1.00, sequential_confidence(1)) == Gate::pass);
    CHECK(simulation.gate(1.05, sequential_confidence(1)) == Gate::fail);
  }
}

TEST_CASE("slow runs count as worse only when they are") {
  Simulation simulation;
  CHECK(simulation.count_worse([](int) { return 1.0; }) <= 1);
  CHECK(simulation.count_worse([](int run) { return run % 10 == 0 ? 5.0 : 1.0; }) == 200);
  CHECK(simulation.count_worse([](int run) { return run % 30 == 0 ? 8.0 : 0.5; }) == 200);
}

TEST_CASE("slow runs count by what they cost") {
  Simulation simulation;
  const double confidence = sequential_confidence(1);
  for (int trial = 0; trial < 100; ++trial) {
    CHECK(simulation.gate([](int run) { return run % 4 == 0 ? 0.85 : 1.15; }, confidence) == Gate::fail);
    CHECK(simulation.gate([](int run) { return run == 7 ? 4.0 : 1.0; }, confidence) == Gate::fail);
    CHECK(simulation.gate([](int run) { return run == 7 ? 4.0 : 0.5; }, confidence) == Gate::pass);
  }
}

TEST_CASE("the ratio is of weighted totals, with the interval of a ratio estimator") {
  PairedTimes times;
  for (const double slow : {30.0, 32.0, 40.0}) {
    const std::vector<Turn> subject{{.mean = 1, .weight = 0.9}, {.mean = slow, .case_index = 1, .weight = 0.1}};
    const std::vector<Turn> baseline{{.mean = 1, .weight = 0.9}, {.mean = 2, .case_index = 1, .weight = 0.1}};
    times.add_set(subject, baseline);
  }
  // The sets cost 3.9, 4.1 and 4.9 against 1.1 each. Their mean has a standard error of 0.30551, and t is 4.3027.
  CHECK(times.ratio() == doctest::Approx(4.3 / 1.1));
  CHECK(std::log(times.interval(0.95)->high / times.ratio()) == doctest::Approx(4.3027 * 0.30551 / 4.3).epsilon(1e-4));
  CHECK(std::log(times.interval(0.95, 0.5)->high / times.ratio()) == doctest::Approx(4.3027 * 0.5).epsilon(1e-4));
  CHECK(times.case_ratio(1).ratio == doctest::Approx(17));
  CHECK(times.case_ratio(1, 16).worse);
  CHECK_FALSE(times.case_ratio(0).worse);
  CHECK(times.case_ratio(2).rounds == 0);
}

TEST_CASE("a long set does not pass for many") {
  PairedTimes times;
  for (const auto& [ratio, rounds] : {std::pair{1.0, 100}, {1.1, 100}, {1.05, 1}, {1.05, 1}, {1.05, 1}}) {
    const std::vector<Turn> subject(rounds, {.mean = ratio});
    const std::vector<Turn> baseline(rounds, {.mean = 1});
    times.add_set(subject, baseline);
  }
  // Two sets have a standard error of 0.05, and the tables give t with one degree of freedom as 12.706.
  CHECK(std::log(times.interval(0.95)->high / times.ratio()) == doctest::Approx(12.706 * 0.05 / 1.05).epsilon(0.02));
}

TEST_CASE("299 runs see an event of one in a hundred 19 times in 20") {
  CHECK(rarest_seen(299) == 100);
  CHECK(rarest_seen(298) == 99);
}

TEST_CASE("verdicts need the whole interval") {
  CHECK(speed_verdict(Interval{0.90, 0.979}, margin) == Speed::faster);
  CHECK(speed_verdict(Interval{0.90, 0.981}, margin) == Speed::inconclusive);
  CHECK(speed_verdict(Interval{0.981, 1.019}, margin) == Speed::equivalent);
  CHECK(speed_verdict(Interval{1.019, 1.10}, margin) == Speed::inconclusive);
  CHECK(speed_verdict(Interval{1.021, 1.10}, margin) == Speed::slower);
  CHECK(speed_verdict(std::nullopt, margin) == Speed::inconclusive);
  CHECK(speed_gate(Interval{0.5, 1.02}, margin) == Gate::pass);
  CHECK(speed_gate(Interval{1.02, 1.5}, margin) == Gate::undecided);
  CHECK(speed_gate(std::nullopt, margin) == Gate::undecided);
}

TEST_CASE("an interval twice as wide as its room needs four times the sets") {
  CHECK(*sets_needed_factor(1, {1 / 1.02 / 1.02, 1.02 * 1.02}, margin) == doctest::Approx(4));
  CHECK_FALSE(sets_needed_factor(1.02, {1.01, 1.03}, margin));
}

}  // namespace
}  // namespace inferometer
