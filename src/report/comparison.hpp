#pragma once

#include "report/article.hpp"
#include "report/node.hpp"

// The words for a comparison, in every view. `result` is the JSON of `compare` or `tune`.

namespace inferometer {

class TextPage;

/// Whether each subject has an input size of its own, and so there is no ratio or verdict to show.
bool is_sweep(std::span<const Node> entries);

/// Nothing for a candidate that `tune` did not measure in full.
std::optional<double> entry_ratio(const Node& entry);
/// "0.830 (0.821 to 0.839)"
std::string describe_entry_ratio(const Node& entry);
/// "faster, worse tail"
std::string describe_entry_speed(const Node& entry);
/// Good only if the entry may stand in for its baseline.
Tone entry_tone(const Node& entry);

Grid comparison_grid(const Node& result);
/// The lines that qualify the table.
std::vector<std::string> comparison_remarks(const Node& result);

void add_comparison(TextPage& page, const Node& result);

}  // namespace inferometer
