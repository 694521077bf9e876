#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/files.hpp"

namespace inferometer::ncnn {

/// One line of a .param file. Its views point into the file.
struct Layer {
  std::string_view type;
  std::string_view name;
  std::vector<std::size_t> inputs;  ///< Positions in `Graph::blobs`, as are the outputs.
  std::vector<std::size_t> outputs;
  std::map<int, std::string_view> settings;

  /// A setting that must be a whole number.
  std::int64_t number(int key, std::int64_t fallback = 0) const;
};

/// Every blob is made by one layer, which comes before those that read it.
struct Graph {
  std::vector<Layer> layers;
  std::vector<std::string_view> blobs;
};

bool starts_like_graph(std::string_view text);
Graph parse_graph(std::string_view text);

/// Refuses weights that are not as long as the layers need, as far as their types are known.
/// Returns the positions of the layers whose weights are stored in half precision.
std::vector<std::size_t> check_weights(const Graph& graph, Bytes weights);
/// Whether any layer of a known type reads weights.
bool needs_weights(const Graph& graph);

}  // namespace inferometer::ncnn
