#pragma once

#include "inferometer/records/fields.hpp"

namespace inferometer {

/// What is known of a device other than the CPU, and of how a model was shared between the two.
struct Accelerator {
  NullableText name;
  NullableText driver;
  /// These count what the runtime runs, so fused operators are one. Each is empty if the runtime cannot tell.
  std::optional<int> device_operators;
  std::optional<int> cpu_operators;
};

}  // namespace inferometer
