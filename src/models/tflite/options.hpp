#pragma once

#include "models/flat_table.hpp"

namespace inferometer::tflite {

/// Verifies the vectors, strings and subgraph indices in an Operator table's builtin options, and returns
/// those indices.
std::vector<std::size_t> read_called_graphs(const FlatTable& op, std::size_t graph_count);

}  // namespace inferometer::tflite
