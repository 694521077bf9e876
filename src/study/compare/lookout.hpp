#pragma once

#include "study/compare/turn_taker.hpp"

namespace inferometer {

/// How many runs of a model that takes `run` a verdict waits for, if it may wait for `longest`.
std::uint64_t runs_to_wait_for(Nanoseconds run, Nanoseconds longest);

/// Runs one side of a pair on and on, to see whether it has slow runs that its few timed ones have missed. That takes
/// about half the time of timing as many in pairs. The other side has a turn now and then, which shows the machine's
/// own slow spells.
class Lookout {
 public:
  /// Both must have just ended the turns of a set.
  Lookout(const TurnTaker& watched, const TurnTaker& partner, Nanoseconds longest);

  /// Returns the number, in its process, of the run from which slow ones showed, if they may add more than the share
  /// `tolerable` to its time.
  std::optional<std::uint64_t> find_slow_runs(double tolerable);

 private:
  double take_partners_turn();
  void watch_refill();
  void add_spike(double excess_ms, std::uint64_t run);
  void watch_stretch();
  double allowance() const;

  TurnTaker watched_;
  TurnTaker partner_;
  Nanoseconds longest_;
  double usual_ratio_;  ///< Of the watched side over its partner, in their last turns.
  double partner_ms_ = 0;
  std::uint64_t wanted_ = 0;
  std::uint64_t runs_ = 0;
  double spent_ms_ = 0;
  double expected_ms_ = 0;
  double spikes_ms_ = 0;
  double squared_spikes_ = 0;
  std::optional<double> fastest_refill_ms_;
  std::optional<std::uint64_t> first_slow_run_;
};

}  // namespace inferometer
