#include "study/compare/lookout.hpp"

#include <algorithm>
#include <cmath>

#include "stats/intervals.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Waiting for a CPU is known only for a whole block, so a block must be short for one slow run to stand out in it.
constexpr Nanoseconds block_time = 1ms;
/// The watched side runs for this many times as long as its partner.
constexpr int stretch_factor = 10;
constexpr Nanoseconds least_process_time = 150ms;
constexpr double spike = 1.5;
/// The partner's few runs leave the expected time in doubt by about this share.
constexpr double level_doubt = 0.015;
/// A model of 2 ms makes the `telling_runs` in this share of the usual wait. A slower one is not given more, unless it
/// would then have fewer than `fewer_telling_runs`.
constexpr double usual_share = 0.56;
constexpr double fewer_telling_runs = 150;

std::uint64_t runs_in(Nanoseconds time, const ComparedSubject& subject) {
  return time / std::max(subject.plan.run_time, Nanoseconds(100));
}

std::uint64_t shortfall(std::uint64_t wanted, std::uint64_t done) { return wanted - std::min(wanted, done); }

double median_ratio_on_last_case(std::span<const Turn> ours, std::span<const Turn> theirs) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < ours.size(); ++round) {
    if (ours[round].case_index == ours.back().case_index) ratios.push_back(ours[round].mean / theirs[round].mean);
  }
  return median_of(std::move(ratios));
}

void run_untimed(const TurnTaker& side, BlockRequest request, const Target::Take& take = [](const Block&) {}) {
  request.timed = side.timing.timed;
  side.subject.target->run(request, [&](const Block& block) {
    side.pass_on(side.cases.name(side.subject.fed.value_or(FedCase{}).index), "lead", block, block.samples);
    take(block);
  });
}

void refill_caches(const TurnTaker& side) {
  if (side.subject.plan.lead_runs != 0) run_untimed(side, {.min_runs = side.subject.plan.lead_runs});
}

std::uint64_t block_runs(const ComparedSubject& subject) {
  return std::max<std::uint64_t>(runs_in(block_time, subject), 1);
}

/// Returns the mean time of a run.
double run_block(const TurnTaker& side, std::uint64_t runs) {
  Nanoseconds own{};
  run_untimed(
      side, {.min_runs = runs, .watch_after = side.discounts_waiting ? std::optional<std::uint64_t>(0) : std::nullopt},
      [&](const Block& block) {
        for (const Sample& sample : block.samples) own += Nanoseconds(sample.total_ns);
        own -= block.lost;
      });
  return to_ms(std::max(own, 1ns)) / static_cast<double>(runs);
}

}  // namespace

std::uint64_t runs_to_wait_for(Nanoseconds run, Nanoseconds longest) {
  const double fitting = to_ms(longest) / to_ms(std::max(run, 1ns));
  const double wanted = std::max(usual_share * fitting, std::min(fewer_telling_runs, fitting));
  return static_cast<std::uint64_t>(std::min<double>(wanted, telling_runs));
}

Lookout::Lookout(const TurnTaker& watched, const TurnTaker& partner, Nanoseconds longest)
    : watched_(watched),
      partner_(partner),
      longest_(longest),
      usual_ratio_(median_ratio_on_last_case(watched.subject.turns, partner.subject.turns)) {}

double Lookout::take_partners_turn() {
  double ms = 0;
  partner_.subject.attempt([&] {
    refill_caches(partner_);
    ms = run_block(partner_, block_runs(partner_.subject));
  });
  return ms;
}

// These runs are slow by nature, so they are judged only against their own kind.
void Lookout::watch_refill() {
  constexpr double slow_refill = 3;
  const std::uint64_t runs = watched_.subject.plan.lead_runs;
  if (runs == 0) return;
  const double ms = run_block(watched_, runs) * static_cast<double>(runs);
  const double usual = std::min(fastest_refill_ms_.value_or(ms), ms);
  fastest_refill_ms_ = usual;
  if (ms > slow_refill * usual) add_spike(ms - usual, watched_.subject.process_runs);
}

void Lookout::add_spike(double excess_ms, std::uint64_t run) {
  spikes_ms_ += excess_ms;
  squared_spikes_ += excess_ms * excess_ms;
  if (!first_slow_run_) first_slow_run_ = run;
}

void Lookout::watch_stretch() {
  ComparedSubject& subject = watched_.subject;
  const TurnPlan& partners = partner_.subject.plan;
  const Nanoseconds partners_turn = partners.run_time * (partners.lead_runs + block_runs(partner_.subject));
  const std::uint64_t runs = block_runs(subject);
  const std::uint64_t most_runs = std::min(runs_in(stretch_factor * partners_turn, subject), shortfall(wanted_, runs_));
  std::vector<double> times;
  subject.attempt([&] {
    watch_refill();
    do {
      times.push_back(run_block(watched_, runs));
      spent_ms_ += times.back() * static_cast<double>(runs);
    } while (times.size() * runs < most_runs && spent_ms_ < to_ms(longest_));
  });
  runs_ += times.size() * runs;

  const double before = std::exchange(partner_ms_, take_partners_turn());
  const double expected = usual_ratio_ * std::midpoint(before, partner_ms_);
  // A slow spell may have begun or ended within the stretch.
  const double most_expected = usual_ratio_ * std::max(before, partner_ms_);
  for (std::size_t i = 0; i < times.size(); ++i) {
    expected_ms_ += expected * static_cast<double>(runs);
    if (times[i] <= spike * most_expected) continue;
    add_spike((times[i] - expected) * static_cast<double>(runs), subject.process_runs - (times.size() - 1 - i) * runs);
  }
}

// Spikes count with three standard errors more, as those that came may be fewer than usual.
double Lookout::allowance() const {
  return std::max((spikes_ms_ + 3 * std::sqrt(squared_spikes_)) / expected_ms_,
                  spent_ms_ / expected_ms_ - 1 - level_doubt);
}

std::optional<std::uint64_t> Lookout::find_slow_runs(double tolerable) {
  ComparedSubject& subject = watched_.subject;
  const std::uint64_t needed = std::max(runs_to_wait_for(subject.plan.run_time, longest_), subject.timed_runs);
  // The sets are too short for a run that is slow every nth time, so one process goes on for longer.
  const std::uint64_t period = std::max(rarest_seen(needed), runs_in(std::min(least_process_time, longest_), subject));
  const std::uint64_t runs = std::max(needed - subject.timed_runs, shortfall(period, subject.process_runs));
  if (runs == 0) return std::nullopt;

  partner_ms_ = take_partners_turn();
  // One stall of the machine's weighs less among more runs, and the model's own slow runs do not.
  for (const std::uint64_t factor : {1, 2, 4, 8}) {
    for (wanted_ = factor * runs; runs_ < wanted_ && spent_ms_ < to_ms(longest_);) {
      watch_stretch();
      if (!subject.is_alive() || !partner_.subject.is_alive()) return std::nullopt;
    }
    if (allowance() > tolerable) continue;
    subject.watched_runs = runs_;
    return std::nullopt;
  }
  return first_slow_run_.value_or(subject.process_runs);
}

}  // namespace inferometer
