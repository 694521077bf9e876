#pragma once

#include "inferometer/records/fields.hpp"

namespace inferometer {

/// What is known of a device other than the CPU, and of how a model was shared between the two.
struct Accelerator {
  NullableText name;
  NullableText driver;
  /// These are as the runtime counts them. Each is empty if it cannot tell.
  std::optional<int> device_operators;
  std::optional<int> cpu_operators;
  std::optional<std::uint64_t> memory_bytes;  ///< All that the device has.
};

}  // namespace inferometer
