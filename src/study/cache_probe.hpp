#pragma once

#include "study/state_probe.hpp"

namespace inferometer {

/// Timed runs repeat their inputs, so a function that remembers its results would be timed on looking them up. This
/// runs new inputs twice each, and returns why the subject cannot be timed, or an empty string. The target must have
/// run the first case, and no other.
std::string find_cached_results(Target& target, Cases& cases, const FitInputs& fit);

}  // namespace inferometer
