#include "stats/case_sampling.hpp"

#include <algorithm>
#include <cmath>

#include <doctest/doctest.h>

#include "stats/paired.hpp"

namespace inferometer {
namespace {

constexpr double usual_margin = 0.02;

/// Cases of 0.5 to 1.5 units, equal on both sides but for `slow` cases that take `extra` more.
CaseTimes times_with(std::size_t cases, std::size_t slow, double extra) {
  std::vector<double> baseline(cases);
  for (std::size_t i = 0; i < cases; ++i) baseline[i] = 0.5 + static_cast<double>(i % 11) / 10;
  std::vector<double> subject = baseline;
  for (std::size_t i = 0; i < slow; ++i) subject[cases / 2 + i] += extra;
  return {baseline, subject};
}

std::optional<Interval> sampled_interval(const CaseTimes& times, std::size_t sample, std::uint64_t seed) {
  CaseSampler sampler(find_strata(times, usual_margin), seed);
  PairedTimes paired;
  for (int set = 0; set < 5; ++set) {
    std::vector<Turn> subject;
    std::vector<Turn> baseline;
    for (const Draw& draw : sampler.draw(sample)) {
      subject.push_back({.mean = times[1][draw.index], .weight = draw.weight});
      baseline.push_back({.mean = times[0][draw.index], .weight = draw.weight});
    }
    paired.add_set(subject, baseline);
  }
  return paired.interval(sequential_confidence(1),
                         sampling_error(times[1], times[0], sampler.strata(), sampler.drawn()));
}

TEST_CASE("every case is drawn once before any is drawn again") {
  CaseSampler sampler(std::vector<std::size_t>(30), 1);
  std::vector<int> counts(30);
  for (int sample = 0; sample < 10; ++sample) {
    for (const Draw& draw : sampler.draw(6)) ++counts[draw.index];
  }
  CHECK(std::ranges::count(counts, 2) == 30);
}

TEST_CASE("a case that stands out is in every sample, with the weight of one case") {
  const CaseTimes times = times_with(5000, 1, 400);
  CaseSampler sampler(find_strata(times, usual_margin), 1);
  CHECK(std::ranges::count(sampler.strata(), 0) == 4999);
  for (int sample = 0; sample < 20; ++sample) {
    const std::vector<Draw> draws = sampler.draw(10);
    const auto slow = std::ranges::find(draws, 2500, &Draw::index);
    REQUIRE(slow != draws.end());
    CHECK(slow->weight == doctest::Approx(1.0 / 5000));
  }
}

TEST_CASE("a subject that is slower in proportion has no case that stands out") {
  CaseTimes times = times_with(100, 0, 0);
  for (double& time : times[1]) time *= 3;
  CHECK(std::ranges::count(find_strata(times, usual_margin), 0) == 100);
}

TEST_CASE("small samples pass no subject whose total is 4% more, however few cases hold the excess") {
  for (const std::size_t slow : {1, 4, 20, 100, 400}) {
    const CaseTimes times = times_with(1000, slow, 40.0 / static_cast<double>(slow));
    int passes = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      passes += speed_gate(sampled_interval(times, 4, seed), usual_margin) == Gate::pass ? 1 : 0;
    }
    CHECK(passes == 0);
  }
  CHECK(speed_gate(sampled_interval(times_with(1000, 0, 0), 4, 1), usual_margin) == Gate::pass);
}

}  // namespace
}  // namespace inferometer
