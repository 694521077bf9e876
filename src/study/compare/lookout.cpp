#include "study/compare/lookout.hpp"

#include <algorithm>

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Waiting for a CPU is known only for a whole block, so a block must be short for one slow run to stand out in it.
constexpr Nanoseconds block_time = 1ms;
/// A model of 2 ms makes the `telling_runs` in this share of the usual wait. A slower one is not given more, unless it
/// would then have fewer than `fewer_telling_runs`.
constexpr double usual_share = 0.56;
constexpr double fewer_telling_runs = 150;

}  // namespace

std::uint64_t runs_to_wait_for(Nanoseconds run, Nanoseconds longest) {
  const double fitting = to_ms(longest) / to_ms(std::max(run, 1ns));
  const double wanted = std::max(usual_share * fitting, std::min(fewer_telling_runs, fitting));
  return static_cast<std::uint64_t>(std::min<double>(wanted, telling_runs));
}

Lookout look_out(const TurnTaker& taker, Nanoseconds longest) {
  ComparedSubject& subject = taker.subject;
  const std::uint64_t needed = runs_to_wait_for(subject.plan.run_time, longest);
  // The sets are too short for a run that is slow every nth time, so this process goes on for the longest such period
  // that the result will claim to have seen.
  const std::uint64_t runs = std::max(needed - std::min(needed, subject.timed_runs), rarest_seen(needed));
  const BlockRequest request{
      .min_runs = static_cast<std::uint64_t>(std::max<std::int64_t>(
          1, std::min<std::int64_t>(block_time / std::max(subject.plan.run_time, 1ns), runs / 20))),
      .timed = taker.timing.timed,
      .watch_after = taker.discounts_waiting ? std::optional<std::uint64_t>(0) : std::nullopt};
  const std::string name = taker.cases.name(subject.fed->index);
  const auto pass_on = [&](const Block& block) { taker.pass_on(name, "lead", block, block.samples); };
  subject.target->run({.min_runs = subject.plan.lead_runs + 1, .timed = request.timed}, pass_on);

  Lookout lookout;
  std::vector<double> times;
  Nanoseconds spent{};
  const auto add = [&](const Block& block) {
    Nanoseconds own = -block.lost;
    for (const Sample& sample : block.samples) own += Nanoseconds(sample.total_ns);
    times.push_back(to_ms(own) / static_cast<double>(block.samples.size()));
    spent += own;
    lookout.runs += block.samples.size();
    pass_on(block);
  };
  // One stall of the machine's weighs less among more runs, and the model's own slow runs do not.
  for (const std::uint64_t factor : {1, 2, 4, 8}) {
    while (lookout.runs < factor * runs && spent < longest) subject.target->run(request, add);
    lookout.allowance = allowance_for_spikes(times);
    if (!lookout.found_slow_runs()) break;
  }
  return lookout;
}

}  // namespace inferometer
