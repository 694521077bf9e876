#include "models/openvino_graph.hpp"

#include <array>
#include <set>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace {

struct TypeName {
  std::string_view element_type;
  std::string_view precision;
  DType dtype;
};

constexpr std::array<TypeName, 21> type_names{{
    {"f32", "fp32", DType::float32},
    {"f16", "fp16", DType::float16},
    {"f64", "fp64", DType::float64},
    {"bf16", "bf16", DType::bfloat16},
    {"boolean", "bool", DType::boolean},
    {"i4", "i4", DType::int4},
    {"i8", "i8", DType::int8},
    {"i16", "i16", DType::int16},
    {"i32", "i32", DType::int32},
    {"i64", "i64", DType::int64},
    {"u2", "u2", DType::uint2},
    {"u4", "u4", DType::uint4},
    {"u8", "u8", DType::uint8},
    {"u16", "u16", DType::uint16},
    {"u32", "u32", DType::uint32},
    {"u64", "u64", DType::uint64},
    {"f4e2m1", "f4e2m1", DType::float4_e2m1fn},
    {"f8e4m3", "f8e4m3", DType::float8_e4m3fn},
    {"f8e5m2", "f8e5m2", DType::float8_e5m2},
    {"f8e8m0", "f8e8m0", DType::float8_e8m0fnu},
    {"string", "string", DType::string},
}};

/// By the layer's id and the port's.
using Ports = std::map<std::pair<std::int64_t, std::int64_t>, IrGraph::Port>;

void add_ports(const XmlElement& layer, std::int64_t layer_id, std::string_view side, Ports& ports) {
  for (const XmlElement& port : layer.child(side).children) {
    if (port.name != "port") continue;
    if (!ports.try_emplace({layer_id, ir_number(port, "id")}, IrGraph::Port{&layer, &port}).second) {
      fail(ErrorKind::file, "{} has two ports with the id {}", ir_layer_label(layer), port.attribute("id"));
    }
  }
}

const IrGraph::Port& find_end(const XmlElement& edge, const std::string& end, const Ports& ports) {
  const std::pair key{ir_number(edge, end + "-layer"), ir_number(edge, end + "-port")};
  const auto found = ports.find(key);
  if (found == ports.end()) {
    fail(ErrorKind::file, "an edge leads {} port {} of layer {}, which does not exist", end, key.second, key.first);
  }
  return found->second;
}

std::int64_t parse_size(std::string_view text) {
  text = trim(text);
  if (text == "?" || text == "-1" || text.find("..") != std::string_view::npos) return open_size;
  const auto size = parse_number<std::int64_t>(text);
  if (!size || *size < 0) fail(ErrorKind::file, "expected a size, '?' or a range; found '{}'", text);
  return *size;
}

Shape checked_rank(Shape shape) {
  if (shape.size() > max_rank) fail(ErrorKind::file, "expected at most {} axes; found {}", max_rank, shape.size());
  return shape;
}

}  // namespace

IrGraph::IrGraph(const XmlElement& net) {
  std::set<std::int64_t> ids;
  Ports inputs;
  Ports outputs;
  for (const XmlElement& layer : net.child("layers").children) {
    if (layer.name != "layer") continue;
    const std::int64_t id = ir_number(layer, "id");
    if (!ids.insert(id).second) fail(ErrorKind::file, "two layers have the id {}", id);
    add_ports(layer, id, "input", inputs);
    add_ports(layer, id, "output", outputs);
    layers_.push_back(&layer);
  }
  for (const XmlElement& edge : net.child("edges").children) {
    if (edge.name != "edge") continue;
    const Port& input = find_end(edge, "to", inputs);
    if (!sources_.try_emplace(input.port, find_end(edge, "from", outputs)).second) {
      fail(ErrorKind::file, "two edges lead to port {} of {}", input.port->attribute("id"),
           ir_layer_label(*input.layer));
    }
  }
  for (const auto& [key, input] : inputs) {
    if (!sources_.contains(input.port)) {
      fail(ErrorKind::file, "no edge leads to port {} of {}", key.second, ir_layer_label(*input.layer));
    }
  }
}

const IrGraph::Port& IrGraph::source(const XmlElement& layer, std::size_t input) const {
  const std::vector<XmlElement>& ports = layer.child("input").children;
  const auto found = input < ports.size() ? sources_.find(&ports[input]) : sources_.end();
  if (found == sources_.end()) fail(ErrorKind::file, "{} lacks its input {}", ir_layer_label(layer), input);
  return found->second;
}

std::string ir_layer_label(const XmlElement& layer) {
  return format("layer {} '{}'", layer.attribute("id"), layer.attribute("name"));
}

std::int64_t ir_number(const XmlElement& element, std::string_view attribute) {
  const auto number = parse_number<std::int64_t>(trim(element.attribute(attribute)));
  if (!number || *number < 0) {
    fail(ErrorKind::file, "<{}>: expected a whole number as its {}; found '{}'", element.name, attribute,
         element.attribute(attribute));
  }
  return *number;
}

std::vector<std::string> split_ir_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& part : split(list, ',')) {
    if (!names.empty() && names.back().ends_with('\\')) {
      names.back().back() = ',';
      names.back() += part;
    } else if (!part.empty()) {
      names.push_back(part);
    }
  }
  return names;
}

std::optional<Shape> parse_ir_shape(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text == "...") return std::nullopt;
  Shape shape;
  if (text.empty()) return shape;
  for (const std::string& size : split(text, ',')) shape.push_back(parse_size(size));
  return checked_rank(shape);
}

Shape ir_port_shape(const XmlElement& port) {
  Shape shape;
  for (const XmlElement& each : port.children) {
    if (each.name == "dim") shape.push_back(parse_size(each.text));
  }
  return checked_rank(shape);
}

std::optional<DType> find_ir_dtype(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const TypeName& each : type_names) {
    if (each.element_type == lower || each.precision == lower) return each.dtype;
  }
  return std::nullopt;
}

}  // namespace inferometer
