// The verdicts of `compare` on known run times.

#include "fake_machine.hpp"

namespace inferometer::fake {
namespace {

using namespace std::chrono_literals;

/// A run takes `slow_ms` on an input above 1.
PerRun slow_on_large_inputs(double usual_ms, double slow_ms) {
  return [=](const Run& run) { return run.input > 1 ? slow_ms : usual_ms; };
}

/// Inputs of 0, but for the last, which is 2.
std::vector<float> one_large_input(std::size_t cases) {
  std::vector<float> inputs(cases);
  inputs.back() = 2;
  return inputs;
}

PerRun crash_in_run(std::uint64_t number) {
  return [=](const Run& run) { return run.number == number ? throw Error(ErrorKind::crash, "it crashed") : 4.0; };
}

std::size_t sets_of(const CompareEntry& entry) { return entry.latency.process_medians_ms.size(); }

TEST_CASE("each subject gets its ratio and its verdict") {
  const CompareResult result = compare({{always(4)}, {always(2)}, {always(3.9)}, {always(3.94)}, {always(4.1)}});
  const std::vector<std::pair<double, Speed>> expected{{1, Speed::baseline},
                                                       {0.5, Speed::faster},
                                                       {0.975, Speed::faster},
                                                       {0.985, Speed::equivalent},
                                                       {1.025, Speed::slower}};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK(result.entries.at(i).ratio.value_or(0) == exactly(expected[i].first));
    CHECK(result.entries.at(i).speed == expected[i].second);
  }
  CHECK_FALSE(result.gate);
  CHECK_SAYS(result.conclusion, "B is the fastest");
}

TEST_CASE("the interval is Student's over the sets, and wider where several subjects share the 5% risk") {
  // The five sets have a mean of 1 and a standard error of 0.035355. The tables give t with 4 degrees of freedom as
  // 2.7764 for a risk of 5%, and as 4.6041 for 1%.
  std::vector<Script> scripts{{always(1)}, {by_process({1, 1.1, 0.9, 1.05, 0.95})}};
  const Options five_sets{.runs = 10, .processes = 5};
  const Interval alone = compare(scripts, five_sets).entries[1].ratio_interval.value_or(Interval{});
  CHECK(alone.low == within(1e-4, 0.90650));
  CHECK(alone.high == within(1e-4, 1.10314));

  scripts.resize(6, {always(1)});
  const Interval among_five = compare(scripts, five_sets).entries[1].ratio_interval.value_or(Interval{});
  CHECK(among_five.low == within(1e-4, 0.84978));
  CHECK(among_five.high == within(1e-4, 1.17678));
}

TEST_CASE("a comparison ends only at a planned look") {
  std::set<std::size_t> ends;
  for (int step = 1; step < 40; ++step) {
    const double spread = 0.0012 * step;
    const CompareResult result = compare({{always(0.2)}, {by_process({0.2 + 0.2 * spread, 0.2 - 0.2 * spread})}});
    CHECK(result.confidence == exactly(0.99));
    ends.insert(sets_of(result.entries[1]));
  }
  CHECK(ends == std::set<std::size_t>{5, 7, 10, 14, 20, 40});
}

TEST_CASE("the gate passes only a subject that is no slower and has the same outputs") {
  const auto gate = [](const Script& script) { return compare({{always(3)}, script}, {.gate = true}).gate; };
  CHECK(gate({always(1)}) == Gate::pass);
  CHECK(gate({always(3.05)}) == Gate::pass);
  CHECK(gate({always(3.07)}) == Gate::fail);
  CHECK(gate({always(1), always(1)}) == Gate::fail);
  CHECK(gate({always(1), from_process(4)}) == Gate::fail);
  CHECK(gate({by_process({2, 4.12})}) == Gate::undecided);
}

TEST_CASE("a good best case does not carry slow runs through the gate") {
  // In the long run, each of these takes 1.5 times as long as its usual run.
  for (const auto& [period, usual_ms, slow_ms] :
       {std::tuple{2, 0.6, 1.2}, {3, 0.6, 1.5}, {40, 0.3, 6.3}, {2, 12.0, 24.0}, {4, 12.0, 36.0}}) {
    const CompareResult result = compare({{always(usual_ms)}, {slow_every(period, usual_ms, slow_ms)}}, {.gate = true});
    const CompareEntry& entry = result.entries[1];
    CHECK(result.gate == Gate::fail);
    // A short process seldom holds a whole number of periods, so the ratio is only near 1.5.
    CHECK(entry.ratio.value_or(0) == within(0.15, 1.5));
    CHECK(entry.ratio.value_or(0) == exactly(entry.latency.mean_ms / usual_ms));
  }
}

TEST_CASE("the interval holds the long-run ratio of a run that is slow every nth time") {
  // Each takes 1.5 times its usual run in the long run, and a process holds only a few runs.
  for (const auto& [period, usual_ms, slow_ms] :
       {std::tuple{3, 30.0, 75.0}, {3, 100.0, 250.0}, {5, 100.0, 350.0}, {4, 12.0, 36.0}, {2, 600.0, 1200.0}}) {
    CAPTURE(period);
    CAPTURE(usual_ms);
    const CompareEntry entry = compare({{always(usual_ms)}, {slow_every(period, usual_ms, slow_ms)}}).entries[1];
    CHECK(entry.ratio_interval.value().low <= 1.5);
    CHECK(entry.ratio_interval.value().high >= 1.5);
  }
}

TEST_CASE("exact counts of runs are made in short turns") {
  std::string order;
  const auto noting = [&](char label, double ms) {
    return Script{[=, &order](const Run& run) {
      if (run.process == 2 && !order.ends_with(label)) order += label;
      return ms;
    }};
  };
  const CompareResult result = compare({noting('A', 0.3), noting('B', 0.6)}, {.runs = 41, .processes = 3});
  CHECK(result.entries[0].latency.runs == 123);
  CHECK(result.entries[1].latency.runs == 123);
  // A turn of 1 ms holds three of A's runs, so a set has 14 rounds, and each round has a change of subject.
  CHECK(order.size() > 14);
}

TEST_CASE("rare slow runs count by what they cost, and are named where the subject is faster all the same") {
  CHECK(compare({{always(0.6)}, {slow_every(100, 0.3, 100)}}, {.gate = true}).gate == Gate::fail);

  const CompareResult result = compare({{always(0.6)}, {slow_every(31, 0.1, 6)}}, {.gate = true});
  CHECK(result.gate == Gate::pass);
  CHECK(result.entries[1].speed == Speed::faster);
  CHECK(result.entries[1].slow_runs.value_or(SlowRuns{}).worse);
  CHECK_SAYS(result.conclusion, "The slowest runs of");
}

TEST_CASE("a machine that slows down favours neither subject") {
  const Script script{[](const Run& run) { return 2 + run.now_ms / 200; }};
  const CompareEntry entry = compare({script, script}).entries[1];
  CHECK(entry.latency.max_ms > 2 * entry.latency.min_ms);
  CHECK(entry.speed == Speed::equivalent);
}

TEST_CASE("waiting for a CPU is in a subject's latency, but not in its ratio") {
  const CompareResult result = compare({{always(2)}, {.ms = always(2), .waiting_ms = always(1)}});
  CHECK(result.entries[1].latency.median_ms == exactly(3));
  CHECK(result.entries[1].ratio.value_or(0) == exactly(1));
  CHECK(result.statistic == "total time, net of waiting for a CPU");
}

TEST_CASE("nothing agrees with a baseline whose outputs change") {
  const CompareResult result = compare({{always(4), from_process(3)}, {always(4)}}, {.gate = true});
  CHECK(result.entries[1].agreement.verdict == Agreement::not_comparable);
  CHECK(result.gate == Gate::undecided);
}

TEST_CASE("a pause counts towards the time of a comparison") {
  // Twenty runs with their pauses take 400 ms, and a comparison without a verdict may end a tenth early or late.
  const CompareResult result = compare({{always(1)}, {by_process({1.2, 0.8})}}, {.time = 400ms, .pause = 19ms});
  CHECK(result.entries[1].latency.runs >= 18);
  CHECK(result.entries[1].latency.runs <= 22);
}

TEST_CASE("a faster subject with other outputs is never recommended") {
  const Script baseline{always(8)};
  const Script wrong{always(1), always(1)};
  const CompareResult pair = compare({baseline, wrong});
  CHECK(pair.entries[1].speed == Speed::faster);
  CHECK_SAYS(pair.conclusion, "cannot replace");
  CHECK(compare({baseline, wrong, {always(4)}}).conclusion.starts_with("C is the fastest whose outputs agree"));

  const std::string both_differ = compare({baseline, wrong, {always(2), always(3)}}).conclusion;
  CHECK_SAYS(both_differ, "B is faster than");
  CHECK_SAYS(both_differ, "C is faster than");
  CHECK_SAYS(both_differ, "outputs differ by up to 1;");
  CHECK_SAYS(both_differ, "outputs differ by up to 3.");
  CHECK(both_differ.find("Nothing") == std::string::npos);
}

TEST_CASE("an inconclusive result says why, and the processes that it asks for settle it") {
  const std::vector<Script> scripts{{always(2)}, {by_process({2.06, 1.94})}};
  const CompareEntry one_set = compare(scripts, {.runs = 10}).entries[1];
  CHECK(one_set.speed == Speed::inconclusive);
  CHECK_FALSE(one_set.ratio_interval);
  CHECK_SAYS(one_set.doubt, "one set of processes");

  const CompareEntry few = compare(scripts, {.runs = 10, .processes = 6}).entries[1];
  CHECK(few.speed == Speed::inconclusive);
  CHECK_SAYS(few.doubt, "crosses the 2% margin, as its processes differed");
  CHECK(few.more_time_s);
  const std::size_t advised = std::stoul(few.doubt.substr(few.doubt.rfind(' ')));
  CHECK(compare(scripts, {.runs = 10, .processes = advised}).entries[1].speed == Speed::equivalent);

  const auto doubt = [](const Script& script) {
    return compare({{always(2)}, script}, {.runs = 10, .processes = 6}).entries[1].doubt;
  };
  CHECK_SAYS(doubt({by_process({2.1, 1.98})}), "unlikely to help");
  CHECK_SAYS(doubt({by_process({3.04, 1.04})}), "far too wide");
}

TEST_CASE("a fault in the timed runs costs only its own row") {
  const Script late_crash{[](const Run& run) { return run.process < 3 ? 4 : crash_in_run(9)(run); }};
  const CompareResult result = compare({{always(4)}, late_crash, {always(1)}}, {.gate = true});
  CHECK(result.entries[1].error.value_or(Failure{}).kind == ErrorKind::crash);
  CHECK_FALSE(result.entries[1].ratio);
  CHECK(result.entries[2].speed == Speed::faster);
  CHECK(result.gate == Gate::fail);
}

TEST_CASE("without its baseline, a subject has a latency but no verdict") {
  const CompareResult result = compare({{crash_in_run(1)}, {always(2)}}, {.gate = true});
  const CompareEntry& entry = result.entries[1];
  CHECK(entry.latency.median_ms == exactly(2));
  CHECK_FALSE(entry.ratio);
  CHECK(entry.speed == Speed::inconclusive);
  CHECK(entry.agreement.verdict == Agreement::not_comparable);
  CHECK(result.gate == Gate::fail);
}

TEST_CASE("all cases are timed equally often on both sides") {
  const std::vector<float> few(6);
  const std::vector<float> many(61);
  for (const Options& options : {Options{.cases = few},
                                 {.runs = 5, .cases = few},
                                 {.time = 3s, .cases = many},
                                 {.processes = 20, .cases = many}}) {
    CHECK(compare({{always(2)}, {always(2)}}, options).entries[1].cases.size() == options.cases.size());
    const auto& counts = timed_runs().at("B");
    CHECK(counts == timed_runs().at("A"));
    CHECK(counts.size() == options.cases.size());
    for (const auto& each : counts) CHECK(each.second == counts.begin()->second);
  }
}

TEST_CASE("the ratio is of all cases, and the worse one is named") {
  // Nine cases of 1 ms and one of 11 ms take twice as long as ten of 1 ms.
  const CompareResult result =
      compare({{always(1)}, {slow_on_large_inputs(1, 11)}}, {.gate = true, .cases = one_large_input(10)});
  const CompareEntry& entry = result.entries[1];
  CHECK(entry.ratio.value_or(0) == exactly(2));
  CHECK(result.gate == Gate::fail);
  REQUIRE(entry.cases.size() == 10);
  for (const CaseRatio& each : entry.cases) {
    CHECK(each.ratio == exactly(each.name == "9" ? 11 : 1));
    CHECK(each.worse == (each.name == "9"));
  }
  CHECK_SAYS(result.conclusion, "On case 9,");
}

TEST_CASE("one slow case among thousands counts, though few are timed") {
  const CompareResult result = compare({{always(1)}, {slow_on_large_inputs(1, 2001)}},
                                       {.time = 1s, .processes = 5, .gate = true, .cases = one_large_input(2000)});
  CHECK(timed_runs().at("B").size() < 1000);
  CHECK(result.entries[1].ratio.value_or(0) == exactly(2));
  CHECK(result.entries[1].cases.back().rounds >= 5);
  CHECK(result.gate == Gate::fail);
  CHECK_SAYS(result.conclusion, "On case 1999,");
}

}  // namespace
}  // namespace inferometer::fake
