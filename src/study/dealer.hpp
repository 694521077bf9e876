#pragma once

#include <deque>
#include <random>

#include "study/study.hpp"

namespace inferometer {

/// Hands a worker its cases in passes. Each pass has every case once: in a seeded, shuffled order, or in their own
/// order if they are a stream. The worker holds as many at a time as a small budget allows, so memory does not grow
/// with their number.
class Dealer {
 public:
  Dealer(Cases& cases, bool is_stream, std::uint64_t seed);

  /// For a worker that holds other cases, or the only one. A stream starts again, and other orders go on.
  void meet_worker();
  /// At least one of the next steps, and at most `most`. The worker then holds their cases.
  std::vector<Step> peek(Worker& worker, std::uint64_t most);
  void advance(std::uint64_t steps);
  /// Runs the next `count` steps, as far as the request's `max_time` allows, and returns how many that were.
  std::uint64_t play(Worker& worker, std::uint64_t count, BlockRequest request, const Worker::Take& take);

  /// For a sample of the steps that were last peeked at.
  std::size_t case_of(const Sample& sample) const { return hand_[sample.slot]; }
  /// How many steps have been made.
  std::uint64_t position() const { return position_; }

 private:
  std::size_t upcoming(std::size_t ahead);
  void deal(Worker& worker);

  Cases* cases_;
  bool is_stream_;
  std::mt19937_64 random_;
  std::deque<std::size_t> upcoming_;
  std::uint64_t position_ = 0;
  std::vector<std::size_t> hand_;  ///< The case in each of the worker's slots.
  std::map<std::size_t, std::uint32_t> slots_;
  std::uint64_t hand_ends_ = 0;  ///< The position up to which the hand has every case.
};

/// For a figure that the time allowed only some of the cases.
Notice sampling_notice(std::size_t measured, std::size_t cases, bool is_stream);

}  // namespace inferometer
