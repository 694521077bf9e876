#pragma once

#include "study/layers/error_trail.hpp"

namespace inferometer {

/// A difference that shows only while some layers stay hidden, because the runtime then fuses them into one kernel.
struct FusedFault {
  std::size_t last = 0;  ///< The first pair that differs when it is the only one exposed.
  LayerError error;
  std::set<std::size_t> inside;  ///< The pairs before it whose exposure takes that difference away.
};

/// Bisects with one pair exposed at a time. Nothing if none differs then.
std::optional<FusedFault> find_fused_fault(PairProbe& probe, std::span<const LayerPair> pairs, const ErrorTrail& trail);

}  // namespace inferometer
