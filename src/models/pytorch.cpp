#include "models/format.hpp"

namespace inferometer {

extern const Format pt2_format{.name = "pt2", .recognise = [](const ModelSource&) { return false; }};
extern const Format torchscript_format{.name = "torchscript", .recognise = [](const ModelSource&) { return false; }};

}  // namespace inferometer
