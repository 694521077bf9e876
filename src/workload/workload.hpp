#pragma once

#include <cstdint>

#include "core/samples.hpp"
#include "core/units.hpp"

namespace inferometer {

/// What one run works on.
struct Step {
  static constexpr std::uint32_t same_case = UINT32_MAX;

  std::uint32_t slot = same_case;  ///< Among the cases that the worker holds.
  bool continues = false;          ///< From the state that the last run left, and not from the model's first.
};

/// What getting ready for a run took.
struct SetUp {
  Nanoseconds own{};      ///< Our work, such as a reset or a copy, which is in no figure.
  Nanoseconds charged{};  ///< The runtime's preparing for other shapes, which a service would wait for too.
  std::uint32_t slot = 0;
};

/// One measured unit of work: an untimed set-up, then the timed part. The timing loop knows no more of a model.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual SetUp set_up(Step step, Timed timed) = 0;

  /// The timed calls. Only if `finishes_later` do `later_steps` calls of `step` follow, each timed by itself, and then
  /// `finish`. Both answers hold until the next `set_up`.
  virtual void launch() = 0;
  virtual void step() {}
  virtual void finish() {}
  virtual bool finishes_later() const { return false; }
  virtual std::size_t later_steps() const { return 0; }

  /// Untimed, straight after each run.
  virtual void after_run() {}
  /// How long the last run took by the device's own clock, or 0 if it has none.
  virtual Nanoseconds device_time() const { return {}; }
};

}  // namespace inferometer
