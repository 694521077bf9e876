#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/model.hpp"

// What .onnx and .ort files have in common. Names are views into the mapped file.

namespace inferometer {

/// Subgraphs and types nest no deeper than this in a file that a runtime will load.
inline constexpr int onnx_max_depth = 40;
/// Larger constants are weights, whose values are never read.
inline constexpr std::size_t onnx_small_constant = 1024;

/// A declared value.
struct OnnxValue {
  std::string_view name;
  std::string_view kind;          ///< "tensor", "sequence", "map", ...; empty if the file gives no type.
  std::int64_t element_type = 0;  ///< In a sequence, map or optional, that of the tensors inside.
  std::optional<Shape> shape;     ///< Likewise.
  bool holds_maps = false;
  std::vector<std::string> dim_names;  ///< One for each axis.

  /// A negative size is open.
  void add_axis(std::int64_t size, std::string_view dim_name);
};

struct OnnxConstant {
  Shape shape;
  std::vector<double> values;  ///< Empty unless the constant is small and of an ordinary type.
  std::optional<DType> dtype;
};

/// The inputs and outputs of a subgraph or function.
struct OnnxBody {
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
};

struct OnnxNode {
  std::string_view op;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::map<std::string_view, std::int64_t> integers;  ///< The attributes that are one integer.
  std::vector<OnnxBody> bodies;
  bool is_nested = false;  ///< It is in a body of the next node that is not.

  /// Empty where an optional one is left out.
  std::string_view input(std::size_t index) const { return index < inputs.size() ? inputs[index] : ""; }
  std::string_view output(std::size_t index) const { return index < outputs.size() ? outputs[index] : ""; }
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
};

/// An operator that the file defines itself.
struct OnnxFunction {
  OnnxBody ends;
  std::vector<OnnxNode> nodes;
};

/// The main graph's interface, with the nodes and constants of its subgraphs as if they were its own.
struct OnnxGraph {
  std::int64_t ir_version = 0;
  std::vector<OnnxValue> inputs;
  std::vector<OnnxValue> outputs;
  std::vector<OnnxNode> nodes;
  std::map<std::string_view, OnnxConstant> constants;
  std::map<std::string_view, Shape> shapes;  ///< Of every value that declares one.
  std::vector<std::string_view> weights;     ///< The main graph's initializers.
  std::map<std::string_view, OnnxFunction> functions;

  /// Empty unless the value is a small constant.
  std::span<const double> values_of(std::string_view name) const;
};

/// Of an .onnx file, which must outlive the graph.
OnnxGraph read_onnx_graph(const fs::path& path, const MappedFile& file);

/// A constant whose elements are stored as little-endian bytes.
OnnxConstant onnx_constant(std::int64_t element_type, Shape shape, Bytes data);

/// Fills in the safe values of each input that is an index, a count or the like, and the entry's `sizes.positions`.
void find_value_hints(const OnnxGraph& graph, Entry& entry);

/// Adds what the operators that read an input directly show: of its sizes, and of a value that chooses a branch.
void find_input_uses(const OnnxGraph& graph, Entry& entry);

/// Fills in the entry's `steering`, `sizing` and `precisions`.
void describe_flow(const OnnxGraph& graph, Entry& entry);

/// A sequence, map or optional is read or fed as two tensors. One has its name and all its values. The other, which
/// this describes, tells as text where they belong: the maps' keys, or the tensors' shapes.
TensorInfo describe_structure(std::string_view name, bool holds_maps);

/// The model's one entry and its notices. Refuses an interface that cannot be fed.
Model describe_onnx_graph(const OnnxGraph& graph);

}  // namespace inferometer
