#pragma once

#include "measure/timing_loop.hpp"

namespace inferometer {

/// How far the runs of several instances went on at once.
class Overlap {
 public:
  Overlap(std::size_t instances, Nanoseconds pause) : instances_(instances), rests_(pause > Nanoseconds::zero()) {}

  void add(const Block& block) {
    passed_ns_ += static_cast<double>((block.span - block.set_up / static_cast<std::int64_t>(instances_)).count());
    for (const Sample& sample : block.samples) runs_ns_ += static_cast<double>(sample.total_ns);
  }

  /// The share of a run's time that it adds to the time of all: a half for two instances that never wait.
  double share() const {
    const double least = 1 / static_cast<double>(instances_);
    return instances_ == 1 || rests_ ? least : std::max(passed_ns_ / std::max(runs_ns_, 1.0), least);
  }

 private:
  std::size_t instances_;
  bool rests_;  ///< The time that passes is then mostly rests, which are in no figure.
  double passed_ns_ = 0;
  double runs_ns_ = 0;
};

}  // namespace inferometer
