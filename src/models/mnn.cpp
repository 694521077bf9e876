#include "models/format.hpp"

namespace inferometer {

extern const Format mnn_format{.name = "mnn", .recognise = [](const ModelSource&) { return false; }};

}  // namespace inferometer
