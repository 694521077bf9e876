#include "models/format.hpp"

namespace inferometer {

extern const Format ncnn_format{.name = "ncnn", .recognise = [](const ModelSource&) { return false; }};

}  // namespace inferometer
