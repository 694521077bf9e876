#pragma once

#include "models/model.hpp"
#include "models/openvino_graph.hpp"

namespace inferometer {

/// Fills in the `steering` and `precisions` of an entry whose inputs and outputs are the graph's, in the file's order.
void describe_flow(const IrGraph& graph, Entry& entry);

}  // namespace inferometer
