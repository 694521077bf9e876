#pragma once

#include "views/view.hpp"

// These functions word one entry of a comparison.

namespace inferometer {

/// Whether `tune` dropped the entry before it was measured in full.
bool was_dropped(const CompareEntry& entry);

/// "0.830 (0.821 to 0.839)"
Cell ratio_cell(double ratio, const std::optional<Interval>& interval);
Cell ratio_cell(const CompareEntry& entry);
/// "faster, worse tail"
Cell speed_cell(const CompareEntry& entry);
/// "agree, max error 2e-07"
Cell outputs_cell(const CompareEntry& entry);
/// The tone is good only if the entry may stand in for its baseline.
Tone entry_tone(const CompareEntry& entry);

/// The lines that qualify the entry's row.
std::vector<std::string> remarks_on(const CompareEntry& entry, const CompareEntry& baseline);

}  // namespace inferometer
