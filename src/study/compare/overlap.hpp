#pragma once

#include "measure/timing_loop.hpp"

namespace inferometer {

/// How far the runs of several instances went on at once.
class Overlap {
 public:
  Overlap(std::size_t instances, Nanoseconds pause) : instances_(instances), pause_(pause) {}

  void add(const Block& block) {
    const Nanoseconds untimed = block.set_up + pause_ * std::ssize(block.samples);
    passed_ns_ += static_cast<double>((block.span - untimed / static_cast<std::int64_t>(instances_)).count());
    for (const Sample& sample : block.samples) runs_ns_ += static_cast<double>(sample.total_ns);
  }

  /// The share of a run's time that it adds to the time of all: a half for two instances that never wait.
  double share() const {
    return instances_ == 1 ? 1 : std::max(passed_ns_ / std::max(runs_ns_, 1.0), 1 / static_cast<double>(instances_));
  }

 private:
  std::size_t instances_;
  Nanoseconds pause_;
  double passed_ns_ = 0;
  double runs_ns_ = 0;
};

}  // namespace inferometer
