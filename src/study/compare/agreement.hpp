#pragma once

#include "accuracy/criteria.hpp"
#include "study/compare/contender.hpp"

namespace inferometer {

/// Gives each member's agreement its verdict, from all that has been found so far.
void judge_agreement(const Members& members, const Criteria& criteria);

}  // namespace inferometer
