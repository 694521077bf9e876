#pragma once

#include "study/compare/interleaving.hpp"

namespace inferometer {

/// Fills in the entry of a member that is alive, once all is measured.
void give_verdicts(Contender& member, const Group& group, const Interleaving& timing, const CompareSettings& settings);

}  // namespace inferometer
