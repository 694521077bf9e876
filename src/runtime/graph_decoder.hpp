#pragma once

#include "runtime/decoder.hpp"

namespace inferometer {

/// Generates with a language model that is made of graphs, on a runtime that runs those.
std::unique_ptr<Decoder> open_graph_decoder(const Runtime& runtime, const Request& request, LoadLog& log);

}  // namespace inferometer
