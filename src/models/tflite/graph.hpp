#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "models/model.hpp"

// The graphs of a TFLite or Circle file. Circle began as a copy of TFLite's schema, and adds types and operators.

namespace inferometer::tflite {

/// The builtin operators that we reason about. Circle's own have negative codes.
enum class Op : std::int32_t {
  add = 0,
  concatenation = 2,
  conv_2d = 3,
  depthwise_conv_2d = 4,
  dequantize = 6,
  embedding_lookup = 7,
  mul = 18,
  reshape = 22,
  resize_bilinear = 23,
  svdf = 27,
  custom = 32,
  pad = 34,
  gather = 36,
  transpose = 39,
  mean = 40,
  sub = 41,
  div = 42,
  squeeze = 43,
  strided_slice = 45,
  top_k = 48,
  cast = 53,
  arg_max = 56,
  pad_v2 = 60,
  slice = 65,
  tile = 69,
  expand_dims = 70,
  sum = 74,
  shape = 77,
  pow = 78,
  arg_min = 79,
  reduce_prod = 81,
  reduce_max = 82,
  pack = 83,
  one_hot = 85,
  unpack = 88,
  reduce_min = 89,
  floor_div = 90,
  zeros_like = 93,
  fill = 94,
  floor_mod = 95,
  range = 96,
  resize_nearest = 97,
  mirror_pad = 100,
  unique = 103,
  gather_nd = 107,
  where = 109,
  rank = 110,
  quantize = 114,
  branch = 118,
  loop = 119,
  non_max_suppression_v4 = 120,
  non_max_suppression_v5 = 121,
  scatter_nd = 122,
  segment_sum = 125,
  cumsum = 128,
  call_once = 129,
  broadcast_to = 130,
  read_variable = 143,
  assign_variable = 144,
  first_stablehlo = 162,
  stablehlo_while = 200,
  stablehlo_case = 209,
};

struct GraphTensor {
  std::string name;
  int type_code = 0;
  std::optional<DType> dtype;  ///< Nothing for resources, variants and types newer than we know.
  Shape shape;                 ///< With `open_size` where the shape signature has it.
  bool has_rank = false;       ///< Older files never set it, so a scalar looks like an unknown rank there.
  bool is_constant = false;
  bool is_variable = false;                  ///< State that an operator updates in place, as a fused LSTM does.
  std::optional<Quantization> quantization;  ///< As stored: the axis and counts may not fit the shape.
};

/// In place of an optional operand.
inline constexpr std::int32_t no_tensor = -1;

struct Operator {
  Op code = Op::add;
  std::size_t kind = 0;  ///< An index into File::custom_names.
  std::vector<std::int32_t> inputs;
  std::vector<std::int32_t> outputs;
  std::int32_t axis = 0;                 ///< Of a gather.
  std::vector<std::size_t> subgraphs;    ///< Those that it calls, in the order of its options.
  std::uint32_t rows_per_detection = 0;  ///< Of a TFLite_Detection_PostProcess; 0 for any other.
};

struct Graph {
  std::vector<GraphTensor> tensors;
  std::vector<std::int32_t> inputs;
  std::vector<std::int32_t> outputs;
  std::vector<Operator> operators;  ///< In running order.
};

struct Signature {
  std::string name;
  std::size_t graph = 0;
  std::map<std::int32_t, std::string> input_names;  ///< By tensor.
  std::map<std::int32_t, std::string> output_names;
  bool is_named_in_file = false;
};

struct ExternalBuffer {
  std::size_t file = 0;  ///< In `external_files`.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

/// Every index in it is valid.
struct File {
  std::vector<Graph> graphs;
  std::vector<Signature> signatures;      ///< In the file's order; "main", for the first graph, if it has none.
  std::vector<std::string> custom_names;  ///< One for each kind of operator; empty for a builtin one.
  std::vector<std::string> external_files;
  std::vector<ExternalBuffer> external_weights;
  bool is_circle = false;

  /// The position in `signatures` of one that exists.
  std::size_t signature_index(std::string_view name) const;
  /// The names of the custom and Flex operators in use, sorted.
  std::vector<std::string> custom_operators() const;
};

/// Verifies all that a runtime will follow, without touching the weights. A fault is a file error.
File read_file(Bytes bytes);

/// What the inputs of `graph` may hold without a run failing, by tensor.
std::map<std::int32_t, ValueHint> safe_values(const Graph& graph);

/// The graphs that give the resource variables their first values, if a run of this graph changes any. Otherwise none.
std::vector<std::size_t> state_initialisers(const File& file, std::size_t graph);

struct TensorPlace {
  std::size_t graph = 0;
  std::size_t tensor = 0;
};

/// The variable tensors that a run of this graph can reach.
std::vector<TensorPlace> variable_tensors(const File& file, std::size_t graph);

/// Refuses a file with variable tensors on behalf of a runtime that cannot run those from a known state.
void refuse_variable_tensors(const File& file, std::string_view runtime);

/// How a tensor depends on the run.
struct Dependence {
  bool on_input_values = false;  ///< If not, a runtime may fold it into a constant.
  bool sized_in_run = false;     ///< Its size may not follow from the inputs' shapes. Errs towards true.
};

/// One for each tensor.
std::vector<Dependence> dependences(const Graph& graph);

}  // namespace inferometer::tflite
