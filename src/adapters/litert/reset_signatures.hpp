#pragma once

#include "models/tflite/graph.hpp"

// LiteRT has no call that resets a model's resource variables, and compiling again would make every run a first one.
// But it runs any signature, so the graphs that initialise the variables are given signatures of their own.

namespace inferometer::litert {

/// The key of the signature that is added for this graph.
std::string reset_key(std::size_t graph);

/// A copy of the model with the file's signatures, in their order, and then one for each of these graphs.
Tensor with_reset_signatures(Bytes model, const tflite::File& file, std::span<const std::size_t> initialisers);

}  // namespace inferometer::litert
