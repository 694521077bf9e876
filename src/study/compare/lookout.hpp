#pragma once

#include "study/compare/turn_taker.hpp"

namespace inferometer {

/// How many runs of a model that takes `run` a verdict waits for, if it may wait for `longest`.
std::uint64_t runs_to_wait_for(Nanoseconds run, Nanoseconds longest);

/// Runs the subject alone, on the case that it holds, to see whether it has rare slow runs. That takes half the time
/// of timing them in pairs.
Lookout look_out(const TurnTaker& taker, Nanoseconds longest);

}  // namespace inferometer
