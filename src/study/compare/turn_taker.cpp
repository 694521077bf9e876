#include "study/compare/turn_taker.hpp"

#include <algorithm>

namespace inferometer {

using namespace std::chrono_literals;

void TurnTaker::pass_on(const std::string& case_name, std::string_view phase, const Block& block,
                        std::span<const Sample> samples) const {
  if (block.instance == 0) subject.process_runs += samples.size();
  subject.most_process_runs = std::max(subject.most_process_runs, subject.process_runs);
  context.samples({subject.name_in_samples, set, case_name, phase, block.instance}, samples);
}

void TurnTaker::take_sequence(std::span<const Draw> draws) const {
  const BlockRequest request{.timed = timing.timed, .pause = timing.pause};
  // Lead runs repeat the last turn's last case, so the first timed run has its resize. They would end a stream.
  if (subject.plan.lead_runs != 0 && !cases.is_stream()) {
    subject.target->run({.min_runs = subject.plan.lead_runs, .timed = request.timed}, [&](const Block& block) {
      pass_on(cases.name(subject.turns.empty() ? 0 : subject.turns.back().case_index), "lead", block, block.samples);
    });
  }
  const std::vector<Step> steps = cases.hold_cases(subject, draws);
  if (subject.plan.lead_runs != 0 && cases.is_stream() && draws[0].index == 0) {
    subject.target->play(steps, {.max_time = 10ms, .timed = request.timed}, [&](const Block& block) {
      for (const Sample& sample : block.samples)
        pass_on(cases.name(draws[sample.slot].index), "lead", block, {&sample, 1});
    });
  }
  Overlap overlap(subject.instances(), timing.pause);
  std::vector<Sample> sums(draws.size());
  subject.target->play(steps, request, [&](Block block) {
    overlap.add(block);
    for (const Sample& sample : block.samples) {
      const Draw& draw = draws[sample.slot];
      pass_on(cases.name(draw.index), draw.extra ? "extra" : "timed", block, {&sample, 1});
      sums[sample.slot].total_ns += sample.total_ns;
      sums[sample.slot].launch_ns += sample.launch_ns;
    }
    block.drop_runs([&](std::size_t run) { return draws[block.samples[run].slot].extra; });
    subject.add_timed_runs(block);
    subject.timed_runs += block.samples.size();
  });
  const auto instances = static_cast<double>(subject.instances());
  for (std::size_t slot = 0; slot < draws.size(); ++slot) {
    if (!draws[slot].extra) subject.timed_cases.insert(draws[slot].index);
    const double time = std::max(static_cast<double>(sums[slot].total_ns) / instances, 1.0);
    subject.add_turn({.mean = time, .slowest = time, .case_index = draws[slot].index, .weight = draws[slot].weight},
                     static_cast<double>(sums[slot].launch_ns) / instances, overlap);
  }
}

void TurnTaker::take_turn(const Draw& draw, std::uint64_t timed_runs, bool longer_lead) const {
  const bool resized = cases.feed(subject, draw.index);
  // The lead runs are in the same block, so that the timed ones follow them with no gap. One absorbs a change of shape.
  std::uint64_t lead_runs = subject.plan.lead_runs + (longer_lead && subject.plan.lead_runs != 0 ? 1 : 0);
  if (resized) lead_runs = std::max<std::uint64_t>(lead_runs, 1);
  const BlockRequest request{.min_runs = lead_runs + timed_runs,
                             .timed = timing.timed,
                             .pause = timing.pause,
                             .watch_after = discounts_waiting ? std::optional(lead_runs) : std::nullopt,
                             .continues = cases.is_stream()};
  const std::string& name = cases.at(draw.index).name;
  double total = 0;
  double launching = 0;
  double slowest = 0;
  Overlap overlap(subject.instances(), timing.pause);
  std::vector<std::uint64_t> leads_left(subject.instances(), lead_runs);
  subject.target->run(request, [&](Block block) {
    overlap.add(block);
    std::uint64_t& lead_left = leads_left[block.instance];
    const auto lead = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(lead_left, block.samples.size()));
    lead_left -= lead;
    pass_on(name, "lead", block, std::span(block.samples).first(lead));
    block.drop_runs([&](std::size_t run) { return std::cmp_less(run, lead); });
    pass_on(name, draw.extra ? "extra" : "timed", block, block.samples);
    if (!draw.extra) subject.add_timed_runs(block);
    for (const Sample& sample : block.samples) {
      total += static_cast<double>(sample.total_ns);
      launching += static_cast<double>(sample.launch_ns);
      slowest = std::max(slowest, static_cast<double>(sample.total_ns - block.lost.count()));
    }
    total -= static_cast<double>(block.lost.count());
  });
  const std::uint64_t all_runs = timed_runs * subject.instances();
  const double mean = std::max(total / static_cast<double>(all_runs), 1.0);
  subject.add_turn({.mean = mean, .slowest = std::max(slowest, mean), .case_index = draw.index, .weight = draw.weight},
                   launching / static_cast<double>(all_runs), overlap);
  if (draw.extra) return;
  subject.timed_runs += all_runs;
  subject.timed_cases.insert(draw.index);
}

}  // namespace inferometer
