#include <algorithm>
#include <array>
#include <ranges>

#include "core/errors.hpp"
#include "models/format.hpp"
#include "models/ncnn_graph.hpp"
#include "models/value_flow.hpp"
#include "models/weights_file.hpp"

namespace inferometer {
namespace ncnn {
namespace {

template <std::size_t Count>
bool is_any_of(const Layer& layer, const std::array<std::string_view, Count>& types) {
  return std::ranges::count(types, layer.type) != 0;
}

/// ncnn has no batch axis, so a 1 is put first, as in the network that the model was converted from.
TensorInfo describe_input(const Layer& layer, std::string_view name) {
  enum Key { width = 0, height = 1, channels = 2, depth = 11 };
  constexpr std::int64_t absent = -233;
  const auto has = [&](Key key) { return layer.number(key) != 0 && layer.number(key) != absent; };
  const std::vector<Key> axes = has(depth)      ? std::vector{channels, depth, height, width}
                                : has(channels) ? std::vector{channels, height, width}
                                : has(height)   ? std::vector{height, width}
                                                : std::vector{width};
  if (!has(axes.front())) return {.name = std::string(name), .rank_known = false};
  TensorInfo info{.name = std::string(name), .shape = {1}};
  for (const Key key : axes) info.shape.push_back(layer.number(key) > 0 ? layer.number(key) : open_size);
  return info;
}

/// For each blob, the rows of the smallest table that it indexes, or 0. The driver follows the same layers.
std::vector<std::int64_t> find_table_rows(const Graph& graph) {
  constexpr auto passing = std::to_array<std::string_view>({"Split", "Reshape", "Flatten", "Squeeze", "ExpandDims"});
  std::vector<std::int64_t> rows(graph.blobs.size());
  for (const Layer& layer : std::views::reverse(graph.layers)) {
    if (layer.inputs.empty()) continue;
    const auto note = [&own = rows[layer.inputs[0]]](std::int64_t count) {
      if (count > 0 && (own == 0 || count < own)) own = count;
    };
    if (layer.type == "Embed") note(layer.number(1));
    if (!is_any_of(layer, passing)) continue;
    for (const std::size_t output : layer.outputs) note(rows[output]);
  }
  return rows;
}

/// pnnx names the outputs out0, out1 and so on, in the order in which the network returns them.
std::optional<unsigned> pnnx_position(std::string_view name) {
  return name.starts_with("out") ? parse_number<unsigned>(name.substr(3)) : std::nullopt;
}

/// The blobs that no layer reads. Converters leave unused inputs and constants behind, which are no outputs.
std::vector<std::size_t> find_outputs(const Graph& graph) {
  std::vector<bool> is_read(graph.blobs.size());
  for (const Layer& layer : graph.layers) {
    for (const std::size_t input : layer.inputs) is_read[input] = true;
  }
  std::vector<std::size_t> outputs;
  for (const Layer& layer : graph.layers) {
    for (const std::size_t blob : layer.outputs) {
      if (!is_read[blob] && (!layer.inputs.empty() || pnnx_position(graph.blobs[blob]))) outputs.push_back(blob);
    }
  }
  if (outputs.empty()) fail(ErrorKind::file, "the graph computes no output");
  std::ranges::stable_sort(outputs, {}, [&](std::size_t blob) { return pnnx_position(graph.blobs[blob]); });
  return outputs;
}

ValueFlow trace_values(const Graph& graph, std::span<const std::size_t> half_layers) {
  constexpr auto suppressing =
      std::to_array<std::string_view>({"DetectionOutput", "YoloDetectionOutput", "Yolov3DetectionOutput", "Proposal"});
  ValueFlow flow;
  for (std::size_t i = 0; i < graph.blobs.size(); ++i) flow.add_tensor();
  for (const Layer& layer : graph.layers) {
    flow.connect(layer.inputs, layer.outputs);
    if (!is_any_of(layer, suppressing)) continue;
    for (const std::size_t input : layer.inputs) flow.note_steering(input, a_suppression);
  }
  for (const std::size_t layer : half_layers) {
    for (const std::size_t output : graph.layers[layer].outputs) flow.note_type(output, DType::float16);
  }
  flow.trace();
  return flow;
}

Entry describe_entry(const Graph& graph, std::span<const std::size_t> half_layers) {
  Entry entry{.name = "main"};
  const std::vector<std::int64_t> rows = find_table_rows(graph);
  std::vector<std::size_t> inputs;
  for (const Layer& layer : graph.layers) {
    if (layer.type != "Input") continue;
    for (const std::size_t blob : layer.outputs) {
      inputs.push_back(blob);
      TensorInfo& input = entry.inputs.emplace_back(describe_input(layer, graph.blobs[blob]));
      if (rows[blob] == 0) continue;
      input.dtype = DType::int32;
      entry.hints[input.name] = {0, rows[blob] - 1, format("indexes a table of {}", count_of(rows[blob], "row"))};
    }
  }
  const std::vector<std::size_t> outputs = find_outputs(graph);
  for (const std::size_t blob : outputs) {
    entry.outputs.push_back({.name = std::string(graph.blobs[blob]), .rank_known = false});
  }
  trace_values(graph, half_layers).describe(entry, inputs, outputs);
  return entry;
}

bool recognise(const ModelSource& source) { return starts_like_graph(as_text(source.bytes)); }

Model read(const ModelSource& source) {
  const Graph graph = parse_graph(as_text(source.bytes));
  Model model{.files = {{"model", source.path}}};
  std::vector<std::size_t> half_layers;
  if (const auto path = find_weights_file(source, ".bin", needs_weights(graph))) {
    const MappedFile weights(*path);
    half_layers = with_context(path->string(), [&] { return check_weights(graph, weights.bytes()); });
    model.files.push_back({"weights", *path});
  }
  model.entries.push_back(describe_entry(graph, half_layers));
  return model;
}

}  // namespace
}  // namespace ncnn

extern const Format ncnn_format{.name = "ncnn", .recognise = ncnn::recognise, .read = ncnn::read};

}  // namespace inferometer
