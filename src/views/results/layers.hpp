#pragma once

#include "views/view.hpp"

namespace inferometer {

/// Adds the layers of an entry, if they were compared: the telling rows, and on the page a plot and all of them.
/// `label` names the entry where there are several.
void add_layers(View& view, const CompareEntry& entry, const std::string& label);

}  // namespace inferometer
