#pragma once

#include "models/tflite/graph.hpp"

namespace inferometer::tflite {

/// As the schema spells it: "CONV_2D". One that is newer than we know is "operator 250".
std::string operator_name(Op code);

}  // namespace inferometer::tflite
