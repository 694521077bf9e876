#pragma once

#include "models/tflite/graph.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::onert {

/// Refuses what onert would crash on, or run wrongly.
void check_limits(const Model& model, const Entry& entry);

/// Gives notice of the kernels that will not obey --threads.
void note_disobedient_kernels(const tflite::File& file, LoadLog& log);

/// onert runs a graph on sizes that do not fit its weights, so only open sizes and a leading 1 may change.
void check_shape(const TensorInfo& input, const Shape& shape);

}  // namespace inferometer::onert
