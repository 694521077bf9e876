#pragma once

#include <string>
#include <string_view>

namespace inferometer {

/// A tensor's name without what converters add or change, so that "serving_default_input_1:0" and "input.1" are one.
std::string undecorated(std::string_view name);

/// The output that tells how the values of a map or a sequence are arranged.
std::string structure_name(std::string_view container, bool holds_maps);

}  // namespace inferometer
