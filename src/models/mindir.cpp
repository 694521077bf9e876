#include <algorithm>
#include <set>

#include "core/dtype.hpp"
#include "core/protobuf.hpp"
#include "core/shape.hpp"
#include "models/external_weights.hpp"
#include "models/format.hpp"
#include "models/mindspore_lite.hpp"
#include "models/value_flow.hpp"

// The .mindir format: a Protocol Buffers message by MindSpore's mind_ir.proto.

namespace inferometer {
namespace {

namespace mindir_model_field {
enum { graph = 7, function = 8, primitive = 12 };
}
namespace mindir_graph_field {
enum { node = 1, name = 2, parameter = 3, input = 5, output = 6 };
}
namespace mindir_node_field {
enum { output = 2, op_type = 4, attribute = 5, scoped_name = 7 };
}
namespace mindir_tensor_field {
enum { dims = 1, type = 2, name = 7, data = 9, external = 12, compression = 16, quantization = 17 };
}
namespace mindir_external_field {
enum { location = 1, offset = 2, length = 3 };
}
constexpr int name_field = 1;  // of a value, and of a primitive
constexpr int value_tensor_field = 2;
constexpr int mindir_primitive_type_field = 2;
constexpr int attribute_tensors_field = 12;
constexpr std::int64_t float64_code = 17;  // the last code; those below it are ONNX's
constexpr std::int64_t open_rank = -2;

/// The payload of each field with this number.
std::vector<Bytes> repeated(Bytes message, std::uint64_t number) {
  std::vector<Bytes> found;
  for (ProtoReader reader(message); const auto field = reader.next();) {
    if (field->number == number) found.push_back(field->bytes());
  }
  return found;
}

std::string_view text_of(Bytes message, std::uint64_t number) {
  const auto found = repeated(message, number);
  return found.empty() ? std::string_view{} : as_text(found.back());
}

struct MindirTensor {
  std::string_view name;
  std::optional<DType> dtype;
  Shape shape;
  std::size_t data_size = 0;
  std::optional<Bytes> external;
  bool packed = false;
};

std::optional<DType> dtype_from_mindir(std::int64_t code) {
  if (code > float64_code) return std::nullopt;
  return code == float64_code ? DType::float64 : dtype_from_onnx(code);
}

MindirTensor read_tensor(Bytes message) {
  MindirTensor tensor;
  for (ProtoReader reader(message); const auto field = reader.next();) {
    switch (field->number) {
      case mindir_tensor_field::dims: field->append_integers(tensor.shape); break;
      case mindir_tensor_field::type: tensor.dtype = dtype_from_mindir(field->integer()); break;
      case mindir_tensor_field::name: tensor.name = as_text(field->bytes()); break;
      case mindir_tensor_field::data: tensor.data_size = field->bytes().size(); break;
      case mindir_tensor_field::external: tensor.external = field->bytes(); break;
      case mindir_tensor_field::compression: tensor.packed |= field->integer() != 0; break;
      case mindir_tensor_field::quantization: tensor.packed = true; break;
      default: break;
    }
  }
  if (tensor.shape.size() > max_rank) {
    fail(ErrorKind::file, "tensor '{}': expected at most {} axes; found {}", tensor.name, max_rank,
         tensor.shape.size());
  }
  return tensor;
}

/// Returns whether its values are there. The runtime copies as many bytes as are stored, and runs with any number.
bool verify_parameter(const MindirTensor& tensor, ExternalWeights& weights) {
  std::size_t stored = tensor.data_size;
  if (tensor.external) {
    std::int64_t offset = 0;
    std::int64_t length = 0;
    for (ProtoReader reader(*tensor.external); const auto field = reader.next();) {
      if (field->number == mindir_external_field::offset) offset = field->integer();
      if (field->number == mindir_external_field::length) length = field->integer();
    }
    weights.require(text_of(*tensor.external, mindir_external_field::location), offset, length);
    if (stored == 0) stored = length;
  }
  if (std::ranges::any_of(tensor.shape, [](std::int64_t size) { return size <= 0; })) return true;
  if (stored == 0) return false;
  if (tensor.packed || !tensor.dtype || tensor.dtype == DType::string) return true;
  if (const std::size_t needed = byte_count(*tensor.dtype, tensor.shape); stored < needed) {
    fail(ErrorKind::file, "the file is damaged: {} takes {} bytes, but {} are stored",
         describe(*tensor.dtype, tensor.shape), needed, stored);
  }
  return true;
}

/// The operators' definitions come after the graph, so a file that is cut between two of them is well formed.
void verify_operators(Bytes model, const std::vector<Bytes>& graphs) {
  std::set<std::string_view> defined;
  for (const Bytes primitive : repeated(model, mindir_model_field::primitive))
    defined.insert(text_of(primitive, name_field));
  for (const Bytes graph : graphs) {
    defined.insert(text_of(graph, mindir_graph_field::name));
    // A node may also call a graph that it is given as a value.
    for (const Bytes input : repeated(graph, mindir_graph_field::input)) defined.insert(text_of(input, name_field));
    for (const Bytes node : repeated(graph, mindir_graph_field::node))
      defined.insert(text_of(node, mindir_node_field::output));
  }
  constexpr std::string_view reference = "REF::";
  for (const Bytes graph : graphs) {
    for (const Bytes node : repeated(graph, mindir_graph_field::node)) {
      std::string_view type = text_of(node, mindir_node_field::op_type);
      if (!type.starts_with(reference)) continue;
      type.remove_prefix(reference.size());
      // Names with a further "::" are of operators built into MindSpore.
      if (!defined.contains(type) && type.find("::") == std::string_view::npos) {
        fail(ErrorKind::file, "the file is cut short or damaged: it uses the operator '{}' but does not define it",
             type);
      }
    }
  }
}

/// Loops are made of switches too.
std::string_view find_choice(Bytes model, const std::vector<Bytes>& graphs) {
  std::vector<std::string_view> types;
  for (const Bytes primitive : repeated(model, mindir_model_field::primitive))
    types.push_back(text_of(primitive, mindir_primitive_type_field));
  // Older files have no list of operators, and name the type in each node.
  for (const Bytes graph : graphs) {
    for (const Bytes node : repeated(graph, mindir_graph_field::node))
      types.push_back(text_of(node, mindir_node_field::op_type));
  }
  for (const std::string_view type : types) {
    if (type == "Switch" || type == "switch_layer") return a_branch;
    if (type == "NonMaxSuppression" || type == "NMSWithMask" || type == "DetectionPostProcess") return a_suppression;
  }
  return {};
}

/// The runtime calls a value that has no name of its own after the node that makes it: by the node's type
/// annotation, or else by its scoped name.
std::map<std::string_view, std::string_view> annotated_names(Bytes graph) {
  std::map<std::string_view, std::string_view> names;
  for (const Bytes node : repeated(graph, mindir_graph_field::node)) {
    const std::string_view output = text_of(node, mindir_node_field::output);
    for (const Bytes attribute : repeated(node, mindir_node_field::attribute)) {
      const auto tensors = repeated(attribute, attribute_tensors_field);
      if (tensors.size() != 1) continue;
      if (const std::string_view name = read_tensor(tensors[0]).name; !name.empty()) names.emplace(output, name);
    }
    names.emplace(output, text_of(node, mindir_node_field::scoped_name));
  }
  return names;
}

/// Nothing if a value is not one tensor of a known type, such as a tuple.
std::optional<std::vector<TensorInfo>> describe_values(Bytes graph, int field, std::string_view role) {
  auto annotated = annotated_names(graph);
  std::vector<TensorInfo> infos;
  for (const Bytes value : repeated(graph, field)) {
    const auto tensors = repeated(value, value_tensor_field);
    if (tensors.size() != 1) return std::nullopt;
    const MindirTensor tensor = read_tensor(tensors[0]);
    if (!tensor.dtype) return std::nullopt;

    const std::string_view id = text_of(value, name_field);
    std::string_view name = tensor.name;
    if (const auto found = annotated.extract(id); found && name.empty()) name = found.mapped();
    if (name.empty()) name = id.substr(id.find(':') + 1);  // the graph's name comes first
    TensorInfo info{.name = std::string(name), .dtype = *tensor.dtype};
    // An empty shape, or [-1], is also what the converter writes for an output that it could not infer.
    const bool uninferred =
        field == mindir_graph_field::output && (tensor.shape.empty() || tensor.shape == Shape{open_size});
    info.rank_known = !uninferred && std::ranges::count(tensor.shape, open_rank) == 0;
    if (info.rank_known) info.shape = tensor.shape;
    for (std::int64_t& size : info.shape) size = std::max(size, open_size);
    infos.push_back(std::move(info));
  }
  name_mindspore_tensors(infos, role);
  return infos;
}

/// The first field is the version as text, such as "0.1.1". In ONNX it is a number, which has another tag.
bool recognise_mindir(const ModelSource& source) {
  const std::string_view text = as_text(source.bytes);
  if (text.size() < 3 || text[0] != '\x0a' || text[1] < 1 || text[1] > 8) return false;
  const std::size_t end = 2 + text[1];
  if (text.substr(2, text[1]).find_first_not_of("0123456789.") != std::string_view::npos) return false;
  return text.size() <= end || text[end] == '\x12';  // the producer's name
}

Model read_mindir_model(const ModelSource& source) {
  std::vector<Bytes> graphs = repeated(source.bytes, mindir_model_field::graph);
  if (graphs.size() != 1) {
    fail(ErrorKind::file, "the file is cut short or damaged: expected 1 main graph, found {}", graphs.size());
  }
  for (const Bytes function : repeated(source.bytes, mindir_model_field::function)) graphs.push_back(function);
  verify_operators(source.bytes, graphs);
  ExternalWeights weights(source);
  std::vector<std::string_view> missing;
  for (const Bytes graph : graphs) {
    for (const Bytes parameter : repeated(graph, mindir_graph_field::parameter)) {
      const MindirTensor tensor = read_tensor(parameter);
      if (!with_context(format("weight '{}'", tensor.name), [&] { return verify_parameter(tensor, weights); }))
        missing.push_back(tensor.name);
    }
  }

  auto inputs = describe_values(graphs[0], mindir_graph_field::input, "input");
  auto outputs = describe_values(graphs[0], mindir_graph_field::output, "output");
  Model model{.files = weights.files()};
  model.untraced_choice = find_choice(source.bytes, graphs);
  // MindSpore exports a parameter that belongs to no cell in this way, with only a warning.
  if (!missing.empty()) {
    model.notices.push_back(
        {"weights_missing", format("the file has no values for {}, such as '{}', so its outputs are not the "
                                   "network's. Export it again with every parameter in a cell",
                                   count_of(missing.size(), "weight"), missing.front())});
  }
  if (!inputs || !outputs) return model;
  if (outputs->empty()) fail(ErrorKind::file, "the file is damaged: the graph has no outputs");
  model.entries.push_back({.name = "main", .inputs = std::move(*inputs), .outputs = std::move(*outputs)});
  return model;
}

}  // namespace

extern const Format mindir_format{"mindir", recognise_mindir, read_mindir_model};

}  // namespace inferometer
