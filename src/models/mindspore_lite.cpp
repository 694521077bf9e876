#include "models/mindspore_lite.hpp"

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/external_weights.hpp"
#include "models/flat_table.hpp"
#include "models/format.hpp"
#include "models/value_flow.hpp"

// The .ms format: a FlatBuffer by MindSpore Lite's schema/model.fbs.

namespace inferometer {
namespace {

namespace ms_graph_field {
enum { name = 0, version = 1, inputs = 3, outputs = 4, nodes = 6, tensors = 7, subgraphs = 8, obfuscated = 9 };
}
namespace subgraph_field {
enum { name, inputs, outputs, nodes, tensors };
}
namespace ms_node_field {
enum { name = 0, primitive = 2, inputs = 3, outputs = 4 };
}
namespace ms_tensor_field {
enum { type = 1, dims = 2, data = 6, quantization = 7, clusters = 8, name = 9, compression = 11, external = 12 };
}
namespace quantization_field {
enum { scale, zero_point };
}
namespace ms_external_field {
enum { checksum, location, offset, length };
}
constexpr int primitive_type_field = 0;
constexpr int primitive_value_field = 1;

std::vector<std::uint32_t> read_indices(const FlatTable& table, int field, std::size_t count, std::string_view noun) {
  auto indices = table.scalars<std::uint32_t>(field);
  for (const std::uint32_t index : indices) {
    if (index >= count) {
      fail(ErrorKind::file, "the file is damaged: it refers to {} {}, but has {}", noun, index, count_of(count, noun));
    }
  }
  return indices;
}

Shape read_shape(const FlatTable& tensor) {
  const auto dims = tensor.scalars<std::int32_t>(ms_tensor_field::dims);
  if (dims.size() > max_rank) fail(ErrorKind::file, "expected at most {} axes; found {}", max_rank, dims.size());
  Shape shape(dims.begin(), dims.end());
  for (std::int64_t& size : shape) size = std::max(size, open_size);
  return shape;
}

void verify_tensor(const FlatTable& tensor, ExternalWeights& weights) {
  tensor.string(ms_tensor_field::name);
  tensor.vector_bytes(ms_tensor_field::clusters, sizeof(float));
  for (const FlatTable& external : tensor.tables(ms_tensor_field::external)) {
    external.string(ms_external_field::checksum);
    weights.require(external.string(ms_external_field::location),
                    external.scalar<std::int64_t>(ms_external_field::offset),
                    external.scalar<std::int64_t>(ms_external_field::length, -1));
  }
  const Shape shape = read_shape(tensor);
  const std::size_t stored = tensor.vector_bytes(ms_tensor_field::data).size();
  // Quantised weights may be packed or compressed, so only plain floats have a size that follows from their shape.
  const bool plain = tensor.tables(ms_tensor_field::quantization).empty() &&
                     !tensor.has(ms_tensor_field::compression) &&
                     dtype_from_mindspore(tensor.scalar<std::int32_t>(ms_tensor_field::type)) == DType::float32;
  if (!plain || stored == 0 || std::ranges::count(shape, open_size) != 0) return;
  if (const std::size_t needed = byte_count(DType::float32, shape); stored < needed) {
    fail(ErrorKind::file, "the file is damaged: {} takes {} bytes, but {} are stored", describe(DType::float32, shape),
         needed, stored);
  }
}

void verify_nodes(const FlatTable& graph, std::size_t tensor_count) {
  const auto nodes = graph.tables(ms_graph_field::nodes);
  for (const FlatTable& node : nodes) {
    const std::string_view name = node.string(ms_node_field::name);
    const auto primitive = node.table(ms_node_field::primitive);
    if (!primitive) fail(ErrorKind::file, "the file is damaged: node '{}' has no operator", name);
    primitive->table(primitive_value_field);
    read_indices(node, ms_node_field::inputs, tensor_count, "tensor");
    read_indices(node, ms_node_field::outputs, tensor_count, "tensor");
  }
  for (const FlatTable& subgraph : graph.tables(ms_graph_field::subgraphs)) {
    subgraph.string(subgraph_field::name);
    read_indices(subgraph, subgraph_field::nodes, nodes.size(), "node");
    for (const int field : {subgraph_field::inputs, subgraph_field::outputs, subgraph_field::tensors}) {
      read_indices(subgraph, field, tensor_count, "tensor");
    }
  }
}

/// Loops are made of switches too.
std::string_view find_choice(const FlatTable& graph) {
  enum PrimitiveType : std::uint8_t {
    none,
    detection_post_process = 46,
    branch_by_index = 94,
    non_max_suppression = 104,
    branch = 154,
  };
  for (const FlatTable& node : graph.tables(ms_graph_field::nodes)) {
    const auto type = node.table(ms_node_field::primitive).value().scalar<PrimitiveType>(primitive_type_field);
    if (type == branch || type == branch_by_index) return a_branch;
    if (type == detection_post_process || type == non_max_suppression) return a_suppression;
  }
  return {};
}

TensorInfo describe_tensor(const FlatTable& tensor, DType dtype) {
  TensorInfo info{
      .name = std::string(tensor.string(ms_tensor_field::name)), .dtype = dtype, .shape = read_shape(tensor)};
  // The float input of a quantised model keeps parameters too, which do not describe its values.
  const auto parameters = tensor.tables(ms_tensor_field::quantization);
  if ((dtype == DType::int8 || dtype == DType::uint8) && parameters.size() == 1) {
    info.quantization = {.scales = {parameters[0].scalar<double>(quantization_field::scale, 1)},
                         .zero_points = {parameters[0].scalar<std::int32_t>(quantization_field::zero_point)}};
  }
  return info;
}

/// Nothing if the file leaves a type for the runtime to work out.
std::optional<std::vector<TensorInfo>> describe_tensors(const FlatTable& graph, int field,
                                                        const std::vector<FlatTable>& tensors, std::string_view role) {
  std::vector<TensorInfo> infos;
  for (const std::uint32_t index : read_indices(graph, field, tensors.size(), "tensor")) {
    const auto dtype = dtype_from_mindspore(tensors[index].scalar<std::int32_t>(ms_tensor_field::type));
    if (!dtype) return std::nullopt;
    infos.push_back(describe_tensor(tensors[index], *dtype));
  }
  name_mindspore_tensors(infos, role);
  return infos;
}

bool recognise_ms(const ModelSource& source) {
  return has_magic(source.bytes, 4, "MSL2") || has_magic(source.bytes, 4, "MSL1");
}

Model read_ms_model(const ModelSource& source) {
  if (has_magic(source.bytes, 4, "MSL1")) {
    fail(ErrorKind::file, "this is a model of MindSpore Lite 1.1 or older (MSL1). Convert it again with version 2");
  }
  const FlatTable graph = FlatTable::root(source.bytes);
  graph.string(ms_graph_field::name);
  graph.string(ms_graph_field::version);
  if (graph.scalar<std::uint8_t>(ms_graph_field::obfuscated) != 0) {
    fail(ErrorKind::file, "the model is obfuscated, which is not supported. Use the file that it was made from");
  }
  ExternalWeights weights(source);
  const auto tensors = graph.tables(ms_graph_field::tensors);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    with_context(format("tensor {}", i), [&] { verify_tensor(tensors[i], weights); });
  }
  verify_nodes(graph, tensors.size());

  auto inputs = describe_tensors(graph, ms_graph_field::inputs, tensors, "input");
  auto outputs = describe_tensors(graph, ms_graph_field::outputs, tensors, "output");
  Model model{.files = weights.files()};
  model.untraced_choice = find_choice(graph);
  if (!inputs || !outputs) return model;
  if (outputs->empty()) fail(ErrorKind::file, "the file is damaged: the graph has no outputs");
  for (TensorInfo& output : *outputs) {
    // Both are what the converter writes for a shape that it could not infer.
    if (output.shape.empty() || output.shape == Shape{open_size}) {
      output.shape.clear();
      output.rank_known = false;
    }
  }
  model.entries.push_back({.name = "main", .inputs = std::move(*inputs), .outputs = std::move(*outputs)});
  return model;
}

}  // namespace

std::optional<DType> dtype_from_mindspore(int code) {
  switch (code) {
    case 12: return DType::string;
    case 30: return DType::boolean;
    case 32: return DType::int8;
    case 33: return DType::int16;
    case 34: return DType::int32;
    case 35: return DType::int64;
    case 37: return DType::uint8;
    case 38: return DType::uint16;
    case 39: return DType::uint32;
    case 40: return DType::uint64;
    case 42: return DType::float16;
    case 43: return DType::float32;
    case 44: return DType::float64;
    default: return std::nullopt;
  }
}

std::map<std::string, Quantization> read_ms_quantizations(Bytes file) {
  std::map<std::string, Quantization> found;
  for (const FlatTable& tensor : FlatTable::root(file).tables(ms_graph_field::tensors)) {
    if (TensorInfo info = describe_tensor(tensor, DType::int8); info.quantization)
      found[info.name] = *info.quantization;
  }
  return found;
}

void name_mindspore_tensors(std::vector<TensorInfo>& tensors, std::string_view role) {
  std::set<std::string> taken;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::string& name = tensors[i].name;
    if (name.empty() || taken.contains(name)) name = format("{}{}", role, i);
    while (!taken.insert(name).second) name += '_';
  }
}

extern const Format mindspore_lite_format{
    .name = "ms", .recognise = recognise_ms, .read = read_ms_model, .channels_last = true};

}  // namespace inferometer
