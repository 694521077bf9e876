#include "core/errors.hpp"
#include "models/flat_table.hpp"
#include "models/format.hpp"
#include "models/onnx_graph.hpp"

// ONNX Runtime's own format. Field numbers are those of its schema, ort.fbs.

namespace inferometer {
namespace {

FlatTable required_ort_table(const FlatTable& parent, int field, std::string_view what) {
  const auto table = parent.table(field);
  if (!table) fail(ErrorKind::file, "the file is damaged: it holds no {}", what);
  return *table;
}

void verify_strings(const FlatTable& table, std::initializer_list<int> fields) {
  for (const int field : fields) table.string(field);
}

OnnxValue read_value(const FlatTable& info) {
  enum Kind : std::uint8_t { absent, tensor, sequence };
  OnnxValue value{.name = info.string(0)};
  const auto type = info.table(2);
  if (!type) return value;
  auto kind = type->scalar<Kind>(1);
  FlatTable details = required_ort_table(*type, 2, "type for a value");
  value.kind = kind == tensor ? "tensor" : kind == sequence ? "sequence" : "map";
  for (int depth = 0; kind != tensor; ++depth) {
    if (depth > onnx_max_depth) fail(ErrorKind::file, "types nest more than {} deep", onnx_max_depth);
    value.holds_maps |= kind != sequence;
    const FlatTable inside = required_ort_table(details, kind == sequence ? 0 : 1, "type for a value");
    kind = inside.scalar<Kind>(1);
    details = required_ort_table(inside, 2, "type for a value");
  }

  value.element_type = details.scalar<std::int32_t>(0);
  const auto shape = details.table(1);
  if (!shape) return value;
  value.shape.emplace();
  for (const FlatTable& dimension : shape->tables(0)) {
    const auto size = dimension.table(0);
    const bool is_number = size && size->scalar<std::int8_t>(0) == 1;
    value.add_axis(is_number ? size->scalar<std::int64_t>(1) : open_size, size ? size->string(2) : "");
  }
  return value;
}

OnnxConstant read_tensor(const FlatTable& tensor) {
  verify_strings(tensor, {0, 1});
  tensor.strings(5);
  return onnx_constant(tensor.scalar<std::int32_t>(3), tensor.scalars<std::int64_t>(2), tensor.vector_bytes(4));
}

OnnxBody read_graph(const FlatTable& table, int depth, OnnxGraph& graph);

OnnxNode read_node(const FlatTable& table, int depth, OnnxGraph& graph) {
  OnnxNode node{.op = table.string(5), .inputs = table.strings(8), .outputs = table.strings(9)};
  verify_strings(table, {0, 1, 2, 7});
  table.vector_bytes(11, sizeof(std::int32_t));
  table.strings(12);
  for (const FlatTable& attribute : table.tables(10)) {
    constexpr std::int32_t integer_type = 2;
    if (attribute.scalar<std::int32_t>(2) == integer_type) {
      node.integers[attribute.string(0)] = attribute.scalar<std::int64_t>(4);
    }
    verify_strings(attribute, {0, 1, 5});
    attribute.vector_bytes(8, sizeof(float));
    attribute.vector_bytes(9, sizeof(std::int64_t));
    attribute.strings(10);
    if (const auto tensor = attribute.table(6)) read_tensor(*tensor);
    for (const FlatTable& tensor : attribute.tables(11)) read_tensor(tensor);
    if (const auto subgraph = attribute.table(7)) node.bodies.push_back(read_graph(*subgraph, depth + 1, graph));
    for (const FlatTable& subgraph : attribute.tables(12))
      node.bodies.push_back(read_graph(subgraph, depth + 1, graph));
  }
  return node;
}

OnnxBody read_graph(const FlatTable& table, int depth, OnnxGraph& graph) {
  if (depth > onnx_max_depth) fail(ErrorKind::file, "subgraphs nest more than {} deep", onnx_max_depth);
  for (const FlatTable& tensor : table.tables(0)) {
    graph.constants.emplace(tensor.string(0), read_tensor(tensor));
    if (depth == 0) graph.weights.push_back(tensor.string(0));
  }
  for (const FlatTable& sparse : table.tables(7)) {
    const FlatTable values = required_ort_table(sparse, 0, "values for a sparse weight");
    read_tensor(values);
    read_tensor(required_ort_table(sparse, 1, "indices for a sparse weight"));
    if (depth == 0) graph.weights.push_back(values.string(0));
  }
  for (const FlatTable& each : table.tables(2)) {
    OnnxNode node = read_node(each, depth, graph);
    graph.nodes.push_back(std::move(node));
  }
  for (const FlatTable& edges : table.tables(4)) {
    constexpr std::size_t edge_size = 12;
    edges.vector_bytes(1, edge_size);
    edges.vector_bytes(2, edge_size);
  }

  std::map<std::string_view, FlatTable> declarations;
  for (const FlatTable& info : table.tables(1)) {
    const OnnxValue value = read_value(info);
    if (value.shape) graph.shapes.emplace(value.name, *value.shape);
    declarations.emplace(value.name, info);
  }
  const auto read_interface = [&](int field, std::vector<OnnxValue>& values) {
    for (const std::string_view name : table.strings(field)) {
      const auto found = declarations.find(name);
      if (found == declarations.end()) fail(ErrorKind::file, "the file is damaged: '{}' is not declared", name);
      if (depth == 0) values.push_back(read_value(found->second));
    }
  };
  read_interface(5, graph.inputs);
  read_interface(6, graph.outputs);
  return {table.strings(5), table.strings(6)};
}

void verify_kernel_types(const FlatTable& resolver) {
  for (const FlatTable& op : resolver.tables(0)) {
    op.string(0);
    for (const FlatTable& type : op.tables(1)) {
      type.string(0);
      type.tables(1);
    }
  }
}

bool recognise_ort(const ModelSource& source) { return has_magic(source.bytes, 4, "ORTM"); }

Model read_ort_model(const ModelSource& source) {
  const FlatTable session = FlatTable::root(source.bytes);
  session.string(0);
  if (const auto resolver = session.table(3)) verify_kernel_types(*resolver);

  const FlatTable model = required_ort_table(session, 1, "model");
  verify_strings(model, {2, 3, 4, 6, 8});
  for (const FlatTable& opset : model.tables(1)) opset.string(0);
  for (const FlatTable& property : model.tables(9)) verify_strings(property, {0, 1});

  OnnxGraph graph{.ir_version = model.scalar<std::int64_t>(0)};
  read_graph(required_ort_table(model, 7, "graph"), 0, graph);
  return describe_onnx_graph(graph);
}

}  // namespace

extern const Format ort_format{.name = "ort", .recognise = recognise_ort, .read = read_ort_model, .keeps_order = true};

}  // namespace inferometer
