#include "models/onnx_graph.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/byte_reader.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"

namespace inferometer {
namespace {

template <class Element>
std::vector<double> read_all(Bytes data) {
  std::vector<double> values;
  for (ByteReader reader(data); !reader.rest().empty();) values.push_back(static_cast<double>(reader.read<Element>()));
  return values;
}

/// Only scales are wanted in half precision, so a negative or non-finite value reads as NaN.
double positive_half(double stored) {
  const auto bits = static_cast<int>(stored);
  const int exponent = bits >> 10;
  if (exponent >= 31) return NAN;
  return std::ldexp((bits & 0x3ff) + (exponent == 0 ? 0 : 0x400), std::max(exponent, 1) - 25);
}

std::vector<double> decode(DType dtype, Bytes data) {
  switch (dtype) {
    case DType::int8: return read_all<std::int8_t>(data);
    case DType::int16: return read_all<std::int16_t>(data);
    case DType::int32: return read_all<std::int32_t>(data);
    case DType::int64: return read_all<std::int64_t>(data);
    case DType::uint8: return read_all<std::uint8_t>(data);
    case DType::uint16: return read_all<std::uint16_t>(data);
    case DType::float32: return read_all<float>(data);
    case DType::float16: {
      auto values = read_all<std::uint16_t>(data);
      std::ranges::transform(values, values.begin(), positive_half);
      return values;
    }
    default: return {};
  }
}

/// A node that states a value's quantisation, in the input at `scale` and the one after it.
struct QuantizationSource {
  const OnnxNode* node;
  std::size_t scale;
};
using QuantizationSources = std::map<std::string_view, QuantizationSource>;

QuantizationSources find_quantization_sources(const OnnxGraph& graph) {
  QuantizationSources sources;
  for (const OnnxNode& node : graph.nodes) {
    const bool integer_product = node.op == "QLinearConv" || node.op == "QLinearMatMul";
    if (node.op == "DequantizeLinear" || integer_product) sources.emplace(node.input(0), QuantizationSource{&node, 1});
    if (node.op == "QuantizeLinear") sources.emplace(node.output(0), QuantizationSource{&node, 1});
    if (integer_product) sources.emplace(node.output(0), QuantizationSource{&node, 6});
  }
  return sources;
}

std::optional<Quantization> read_quantization(const OnnxGraph& graph, QuantizationSource source,
                                              const TensorInfo& info) {
  const OnnxNode& node = *source.node;
  const auto scales = graph.values_of(node.input(source.scale));
  const auto zero_points = graph.values_of(node.input(source.scale + 1));
  const bool has_zero_points = !node.input(source.scale + 1).empty();
  if (!traits(info.dtype).is_integer() || scales.empty() || node.integer("block_size", 0) != 0 ||
      (has_zero_points && zero_points.size() != scales.size()) ||
      !std::ranges::all_of(scales, [](double scale) { return std::isfinite(scale) && scale > 0; }) ||
      !std::ranges::all_of(zero_points, [](double point) { return std::abs(point) <= 0x1p32; })) {
    return std::nullopt;
  }
  Quantization quantization{.scales = {scales.begin(), scales.end()},
                            .zero_points = std::vector<std::int64_t>(zero_points.begin(), zero_points.end())};
  quantization.zero_points.resize(scales.size());
  if (scales.size() == 1) return quantization;

  std::int64_t axis = node.integer("axis", 1);
  if (axis < 0) axis += std::ssize(info.shape);
  if (axis < 0 || axis >= std::ssize(info.shape) || info.shape[axis] != std::ssize(scales)) return std::nullopt;
  quantization.axis = static_cast<int>(axis);
  return quantization;
}

TensorInfo describe_tensor(const OnnxGraph& graph, const QuantizationSources& sources, const OnnxValue& value) {
  const auto dtype = dtype_from_onnx(value.element_type);
  if (value.name.empty() || value.name.find('\0') != std::string_view::npos) {
    fail(ErrorKind::file, "the file is damaged: an input or output has no valid name");
  }
  if (!dtype) fail(ErrorKind::file, "'{}' has the unknown element type {}", value.name, value.element_type);
  TensorInfo info{.name = std::string(value.name),
                  .dtype = *dtype,
                  .shape = value.shape.value_or(Shape{}),
                  .rank_known = value.shape.has_value()};
  if (info.shape.size() > max_rank) {
    fail(ErrorKind::file, "'{}' has {} axes; at most {} are supported", value.name, info.shape.size(), max_rank);
  }
  if (is_fixed(info)) with_context(format("'{}'", value.name), [&] { return element_count(info.shape); });
  if (!std::ranges::all_of(value.dim_names, &std::string::empty)) info.dim_names = value.dim_names;
  if (const auto source = sources.find(value.name); source != sources.end()) {
    info.quantization = read_quantization(graph, source->second, info);
  }
  return info;
}

TensorInfo describe_stack(const OnnxGraph& graph, const OnnxValue& input) {
  if (input.holds_maps || (input.kind != "sequence" && input.kind != "optional")) {
    fail(ErrorKind::file, "input '{}' is of the {} type, which cannot be fed. Export with tensor inputs", input.name,
         input.holds_maps ? "map" : input.kind);
  }
  TensorInfo stack = describe_tensor(graph, {}, input);
  if (!std::exchange(stack.rank_known, true)) stack.shape = {1};
  stack.dim_names.resize(stack.shape.size());
  // An optional holds one item. Two let a sequence's operators meet more than one.
  stack.shape.insert(stack.shape.begin(), input.kind == "sequence" ? 2 : 1);
  stack.dim_names.emplace(stack.dim_names.begin());
  return stack;
}

Notice weights_notice(std::size_t count, std::int64_t ir_version) {
  const std::string listed = count_of(count, "weight is listed as an input", "weights are listed as inputs");
  // Before IR version 4 the format demanded it, and such weights still count as constants.
  return {"weights_as_inputs",
          listed + (ir_version < 4 ? ", as is usual in old files. The stored values are used."
                                   : ", which blocks optimisation. The stored values are used. Export with "
                                     "keep_initializers_as_inputs=False.")};
}

}  // namespace

void OnnxValue::add_axis(std::int64_t size, std::string_view dim_name) {
  shape->push_back(size < 0 ? open_size : size);
  dim_names.emplace_back(size < 0 ? dim_name : "");
}

std::int64_t OnnxNode::integer(std::string_view name, std::int64_t fallback) const {
  const auto found = integers.find(name);
  return found != integers.end() ? found->second : fallback;
}

std::span<const double> OnnxGraph::values_of(std::string_view name) const {
  const auto found = constants.find(name);
  return found != constants.end() ? found->second.values : std::span<const double>{};
}

OnnxConstant onnx_constant(std::int64_t element_type, Shape shape, Bytes data) {
  const auto dtype = dtype_from_onnx(element_type);
  const bool readable =
      element_count(shape) <= onnx_small_constant && dtype && data.size() == byte_count(*dtype, shape);
  return {std::move(shape), readable ? decode(*dtype, data) : std::vector<double>{}, dtype};
}

TensorInfo describe_structure(std::string_view name, bool holds_maps) {
  return {.name = structure_name(name, holds_maps), .dtype = DType::string, .shape = {open_size}};
}

Model describe_onnx_graph(const OnnxGraph& graph) {
  if (graph.outputs.empty()) fail(ErrorKind::file, "the graph has no outputs, so there is nothing to run");
  const QuantizationSources sources = find_quantization_sources(graph);
  const std::set<std::string_view> weights(graph.weights.begin(), graph.weights.end());
  Model model;
  Entry entry{.name = "main"};

  std::set<std::string_view> seen;
  for (const OnnxValue& input : graph.inputs) {
    if (!seen.insert(input.name).second) fail(ErrorKind::file, "two inputs have the name '{}'", input.name);
    if (weights.contains(input.name)) continue;
    if (input.kind.empty()) fail(ErrorKind::file, "input '{}' has no type", input.name);
    if (input.kind == "tensor") {
      entry.inputs.push_back(describe_tensor(graph, sources, input));
    } else {
      entry.sizes.stacks[std::string(input.name)] = describe_stack(graph, input);
      entry.inputs.push_back(describe_tensor(graph, {}, {.name = input.name, .element_type = input.element_type}));
    }
  }
  const std::size_t listed = graph.inputs.size() - entry.inputs.size();
  for (const auto& [name, stack] : entry.sizes.stacks) entry.inputs.push_back(describe_structure(name, false));
  if (listed != 0) {
    model.notices.push_back(weights_notice(listed, graph.ir_version));
  }

  seen.clear();
  std::vector<TensorInfo> containers;
  for (const OnnxValue& output : graph.outputs) {
    // An output with no type is left for the runtime to describe.
    if (!seen.insert(output.name).second) continue;
    if (output.element_type == 0) {
      entry.untyped_outputs[seen.size() - 1] = output.name;
    } else if (output.kind == "tensor") {
      entry.outputs.push_back(describe_tensor(graph, sources, output));
    } else {
      containers.push_back(describe_tensor(graph, {}, {.name = output.name, .element_type = output.element_type}));
      containers.push_back(describe_structure(output.name, output.holds_maps));
    }
  }
  entry.outputs.insert(entry.outputs.end(), containers.begin(), containers.end());
  describe_flow(graph, entry);
  find_value_hints(graph, entry);
  find_input_uses(graph, entry);
  model.entries.push_back(std::move(entry));
  return model;
}

}  // namespace inferometer
