// OpenVINO's IR: a graph in XML, and a file of weights that the graph's constants point into.

#include <algorithm>
#include <array>
#include <set>

#include "core/byte_reader.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/format.hpp"
#include "models/openvino_flow.hpp"
#include "models/value_flow.hpp"
#include "models/weights_file.hpp"

namespace inferometer {
namespace {

constexpr std::size_t header_size = 512;  // as far as OpenVINO itself looks for <net>
constexpr int max_steps_to_input = 32;

bool is_type(const XmlElement& layer, std::string_view type) { return layer.attribute("type") == type; }

bool recognise_ir(const ModelSource& source) {
  std::string_view header = as_text(source.bytes).substr(0, header_size);
  if (header.starts_with("\xef\xbb\xbf")) header.remove_prefix(3);
  const std::size_t root = header.find("<net");
  return trim(header).starts_with('<') && root != std::string_view::npos && trim(header.substr(root + 4, 1)).empty();
}

/// Where the constant's bytes end in the weights.
std::uint64_t check_constant(const XmlElement& data) {
  const std::uint64_t size = ir_number(data, "size");
  const auto dtype = find_ir_dtype(data.attribute("element_type"));
  const auto shape = parse_ir_shape(data.attribute("shape"));
  if (!shape || std::ranges::count(*shape, open_size) != 0) fail(ErrorKind::file, "a constant's shape is open");
  if (dtype && dtype != DType::string && size < byte_count(*dtype, *shape)) {
    fail(ErrorKind::file, "{} takes {} bytes, but its size is {}", describe(*dtype, *shape), byte_count(*dtype, *shape),
         size);
  }
  return size + ir_number(data, "offset");
}

/// Checks the graph's constants and bodies, and gives the size of the weights that they need.
std::uint64_t check_layers(const IrGraph& graph) {
  std::uint64_t end = 0;
  for (const XmlElement* layer : graph.layers()) {
    with_context(ir_layer_label(*layer), [&] {
      if (is_type(*layer, "Const")) end = std::max(end, check_constant(layer->child("data")));
      for (const XmlElement& part : layer->children) {
        if (part.name.ends_with("body")) end = std::max(end, check_layers(IrGraph(part)));
      }
    });
  }
  return end;
}

void check_weights(const fs::path& path, Bytes weights, std::uint64_t needed, Model& model) {
  if (has_magic(weights, 0, "version https://git-lfs")) {
    fail(ErrorKind::file, "{} is a Git LFS pointer, not the weights. Run `git lfs pull`", path.string());
  }
  if (weights.size() < needed) {
    fail(ErrorKind::file, "the weights in {} are cut short or another model's: expected {} bytes, found {}",
         path.string(), needed, weights.size());
  }
  if (weights.size() > needed) {
    model.notices.push_back({"unused_weights", format("the graph uses {} of the {} bytes in {}. Check that the two "
                                                      "files were saved together",
                                                      needed, weights.size(), path.string())});
  }
}

/// Gives each tensor of one side the best name that no earlier one has.
class Namer {
 public:
  explicit Namer(std::string_view role) : role_(role) {}

  /// A tensor may have several names. The one that its layer has too is the one from the original model.
  std::string choose(std::string_view list, const XmlElement& layer) {
    std::vector<std::string> names = split_ir_names(list);
    std::ranges::stable_partition(names, [own = layer.attribute("name")](const auto& name) { return name == own; });
    names.emplace_back(layer.attribute("name"));
    names.push_back(format("{}{}", role_, taken_.size()));
    for (const std::string& name : names) {
      if (!name.empty() && taken_.insert(name).second) return name;
    }
    fail(ErrorKind::file, "two {}s have the name '{}'", role_, names.back());
  }

 private:
  std::string_view role_;
  std::set<std::string> taken_;
};

DType require_dtype(std::string_view type, const std::string& tensor) {
  if (const auto dtype = find_ir_dtype(type)) return *dtype;
  fail(ErrorKind::file, "'{}' has the element type '{}', which is not supported", tensor, type);
}

TensorInfo describe_input(const XmlElement& layer, Namer& namer) {
  const XmlElement& data = layer.child("data");
  TensorInfo info{.name = namer.choose(layer.child("output").child("port").attribute("names"), layer)};
  info.dtype = require_dtype(data.attribute("element_type"), info.name);
  const auto shape = with_context(ir_layer_label(layer), [&] { return parse_ir_shape(data.attribute("shape")); });
  info.shape = shape.value_or(Shape{});
  info.rank_known = shape.has_value();
  return info;
}

TensorInfo describe_output(const XmlElement& result, const IrGraph::Port& source, Namer& namer) {
  const std::string_view own_names = result.attribute("output_names");
  TensorInfo info{.name = namer.choose(own_names.empty() ? source.port->attribute("names") : own_names, *source.layer)};
  info.dtype = require_dtype(source.port->attribute("precision"), info.name);
  info.shape = with_context(ir_layer_label(*source.layer), [&] { return ir_port_shape(*source.port); });
  return info;
}

/// The size of the axis that a Gather picks from, if the file fixes it.
std::optional<std::int64_t> table_rows(const IrGraph& graph, const XmlElement& gather, Bytes weights) {
  const XmlElement& axis_layer = *graph.source(gather, 2).layer;
  if (!is_type(axis_layer, "Const")) return std::nullopt;
  // The first four bytes hold any likely axis, in 32 bits or in 64.
  const XmlElement& data = axis_layer.child("data");
  if (ir_number(data, "size") < 4) return std::nullopt;
  std::int64_t axis = ByteReader(weights.subspan(ir_number(data, "offset"))).read<std::int32_t>();
  const Shape table = ir_port_shape(*graph.source(gather, 0).port);
  if (axis < 0) axis += std::ssize(table);
  if (axis < 0 || axis >= std::ssize(table) || table[axis] < 1) return std::nullopt;
  return table[axis];
}

/// The layer whose values reach this operand unchanged.
const XmlElement* origin_of(const IrGraph& graph, const XmlElement& user, std::size_t operand) {
  constexpr std::array<std::string_view, 5> keep_values{"Convert", "Reshape", "Squeeze", "Unsqueeze", "Transpose"};
  const XmlElement* layer = graph.source(user, operand).layer;
  for (int step = 0; step < max_steps_to_input && std::ranges::count(keep_values, layer->attribute("type")) != 0;
       ++step) {
    layer = graph.source(*layer, 0).layer;
  }
  return layer;
}

std::optional<std::int64_t> integer_of(const XmlElement& layer, Bytes weights) {
  if (!is_type(layer, "Const")) return std::nullopt;
  const XmlElement& data = layer.child("data");
  const auto dtype = find_ir_dtype(data.attribute("element_type"));
  const std::int64_t size = ir_number(data, "size");
  if ((dtype != DType::int64 || size != 8) && (dtype != DType::int32 || size != 4)) return std::nullopt;
  ByteReader reader(weights.subspan(ir_number(data, "offset")));
  return size == 8 ? reader.read<std::int64_t>() : reader.read<std::int32_t>();
}

using InputsByLayer = std::map<const XmlElement*, TensorInfo>;

void note_branch(const IrGraph& graph, const XmlElement& branch, const InputsByLayer& inputs, Bytes weights,
                 Entry& entry) {
  const XmlElement& test = *origin_of(graph, branch, 0);
  if (!is_type(test, "Equal") && !is_type(test, "NotEqual")) return;
  for (const std::size_t side : {0, 1}) {
    const auto input = inputs.find(origin_of(graph, test, side));
    const auto constant = integer_of(*origin_of(graph, test, 1 - side), weights);
    if (input != inputs.end() && constant) note_choice(entry, input->second, *constant);
  }
}

void note_table(const IrGraph& graph, const XmlElement& gather, const InputsByLayer& inputs, Bytes weights,
                Entry& entry) {
  const auto input = inputs.find(origin_of(graph, gather, 1));
  const auto rows = input == inputs.end() ? std::nullopt : table_rows(graph, gather, weights);
  if (!rows) return;
  const std::string& name = input->second.name;
  if (!entry.hints.contains(name) || *rows <= entry.hints.at(name).high) {
    entry.hints[name] = {0, *rows - 1, format("indexes a table of {}", count_of(*rows, "row"))};
  }
}

/// OpenVINO gives the ends of a network of version 10 the types that its first API had.
void retype_as_version_10(Entry& entry) {
  for (TensorInfo& input : entry.inputs) {
    if (input.dtype == DType::float16) input.dtype = DType::float32;
  }
  for (TensorInfo& output : entry.outputs) {
    const DTypeTraits& type = traits(output.dtype);
    output.dtype = type.is_integer() && type.bits >= 32 ? DType::int32 : DType::float32;
  }
}

Entry describe_entry(const IrGraph& graph, Bytes weights) {
  Entry entry{.name = "main"};
  Namer input_namer("input");
  Namer output_namer("output");
  InputsByLayer inputs;
  for (const XmlElement* layer : graph.layers()) {
    if (is_type(*layer, "Parameter")) {
      inputs[layer] = entry.inputs.emplace_back(describe_input(*layer, input_namer));
    } else if (is_type(*layer, "Result")) {
      entry.outputs.push_back(describe_output(*layer, graph.source(*layer, 0), output_namer));
    }
  }
  if (entry.outputs.empty()) fail(ErrorKind::file, "the graph has no Result layer, and so no output");
  // A port of unknown rank is written as a scalar is.
  const bool ranks_known = std::ranges::all_of(entry.inputs, &TensorInfo::rank_known);
  for (TensorInfo& output : entry.outputs) output.rank_known = ranks_known || !output.shape.empty();

  for (const XmlElement* layer : graph.layers()) {
    if (is_type(*layer, "Gather")) note_table(graph, *layer, inputs, weights, entry);
    if (is_type(*layer, "If")) note_branch(graph, *layer, inputs, weights, entry);
  }
  describe_flow(graph, entry);
  return entry;
}

Model read_ir_model(const ModelSource& source) {
  const XmlElement net = parse_xml(as_text(source.bytes));
  if (net.name != "net") fail(ErrorKind::file, "expected <net> as the root of an OpenVINO IR; found <{}>", net.name);
  const std::int64_t version = ir_number(net, "version");
  if (version < 10) {
    fail(ErrorKind::file,
         "expected IR version 10 or later; found {}, which OpenVINO no longer reads. Convert the "
         "original model again",
         version);
  }
  const IrGraph graph(net);
  const std::uint64_t needed = check_layers(graph);

  Model model{.files = {{"model", source.path}}};
  std::optional<MappedFile> weights;
  if (const auto path = find_weights_file(source, ".bin", needed != 0)) {
    check_weights(*path, weights.emplace(*path).bytes(), needed, model);
    model.files.push_back({"weights", *path});
  }
  model.entries.push_back(describe_entry(graph, weights ? weights->bytes() : Bytes{}));
  if (version == 10) retype_as_version_10(model.entries[0]);
  return model;
}

}  // namespace

extern const Format openvino_ir_format{.name = "openvino-ir",
                                       .recognise = recognise_ir,
                                       .read = read_ir_model,
                                       .keeps_order = true,
                                       .holds_decoders = true};

}  // namespace inferometer
