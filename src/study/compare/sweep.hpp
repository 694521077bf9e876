#pragma once

#include "inferometer/result.hpp"

namespace inferometer {

/// One line for a comparison at several sizes. There is none if a subject failed or its outputs are in doubt, since
/// each size then needs its own words.
std::optional<std::string> conclude_sweep(const CompareResult& result);

}  // namespace inferometer
