#pragma once

#include <span>

#include "views/view.hpp"

namespace inferometer {

/// Adds a plot of time against each size that varies. A language model's prompt gets one for each phase.
void add_sweeps(View& view, std::span<const CompareEntry> entries);

}  // namespace inferometer
