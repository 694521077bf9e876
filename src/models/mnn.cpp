#include <algorithm>
#include <array>
#include <set>

#include "core/byte_reader.hpp"
#include "core/shape.hpp"
#include "models/flat_table.hpp"
#include "models/format.hpp"
#include "models/value_flow.hpp"
#include "models/weights_file.hpp"

// The .mnn format: a FlatBuffer with no identifier, by MNN's schema/default/MNN.fbs.

namespace inferometer {
namespace mnn {
namespace {

namespace net_field {
enum { code, tensor_details, extra, operators, output_names, tensor_names = 7, subgraphs = 10, uuid };
}
namespace operator_field {
enum { inputs, parameter_type, parameter, name, outputs, type };
}
namespace input_field {
enum { dims, type, layout };
}
namespace blob_field {
enum { dims, type = 2, uint8s, int8s, int32s, int64s, float32s, external = 9 };
}
namespace convolution_field {
enum { common, weights, bias, quantized, external = 6 };
}
namespace quantized_field {
enum { buffer, scales, type };
}

enum class OperatorType : std::int32_t {
  absolute = 0,
  arg_max = 2,
  binary = 7,
  cast = 9,
  detection_output = 20,
  fill = 27,
  input = 34,
  rank = 66,
  shape = 80,
  size = 82,
  cast_like = 92,
  top_k = 99,
  where = 103,
  detection_post_process = 116,
  one_hot = 119,
  arg_min = 130,
  select = 257,
  int8_to_float = 514,
  float_to_int8 = 517,
};

enum class ParameterType : std::uint8_t {
  none = 0,
  blob = 7,
  convolution = 9,
  input = 21,
  scale = 58,
  layer_norm = 88
};

constexpr int float_code = 1;
constexpr int half_code = 19;

/// The type in which MNN holds a tensor, which has at most 32 bits.
DType held_type(int code) {
  enum { int32 = 3, uint8, int16, int8, string, int64 = 9, boolean, qint8, quint8, qint32, uint16 = 17 };
  if (code == int32 || code == int64 || code == boolean || code == qint32) return DType::int32;
  if (code == uint8 || code == quint8) return DType::uint8;
  if (code == int8 || code == qint8) return DType::int8;
  if (code == int16) return DType::int16;
  if (code == uint16) return DType::uint16;
  return code == string ? DType::string : DType::float32;
}

struct Operator {
  OperatorType type{};
  ParameterType parameter_type{};
  std::optional<FlatTable> parameter;
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;

  bool has(ParameterType wanted) const { return parameter && parameter_type == wanted; }
  int number(int field, int fallback = 0) const { return parameter ? parameter->scalar(field, fallback) : fallback; }
};

std::vector<std::size_t> read_tensor_indices(const FlatTable& table, int field, std::size_t count) {
  std::vector<std::size_t> indices;
  for (const std::int32_t index : table.scalars<std::int32_t>(field)) {
    if (index < 0 || static_cast<std::size_t>(index) >= count) {
      fail(ErrorKind::file, "the file is damaged: it refers to tensor {}, but has {}", index,
           count_of(count, "tensor"));
    }
    indices.push_back(index);
  }
  return indices;
}

Operator read_operator(const FlatTable& table, std::size_t tensor_count) {
  table.string(operator_field::name);
  return {table.scalar<OperatorType>(operator_field::type), table.scalar<ParameterType>(operator_field::parameter_type),
          table.table(operator_field::parameter), read_tensor_indices(table, operator_field::inputs, tensor_count),
          read_tensor_indices(table, operator_field::outputs, tensor_count)};
}

/// Verifies the weights in the file, and returns whether they have half precision.
bool verify_weights(const Operator& step) {
  if (step.has(ParameterType::blob)) {
    for (const int field : {blob_field::uint8s, blob_field::int8s}) step.parameter->vector_bytes(field);
    for (const int field : {blob_field::dims, blob_field::int32s, blob_field::float32s}) {
      step.parameter->vector_bytes(field, 4);
    }
    return step.number(blob_field::type) == half_code;
  }
  if (!step.has(ParameterType::convolution)) return false;
  step.parameter->table(convolution_field::common);
  for (const int field : {convolution_field::weights, convolution_field::bias}) step.parameter->vector_bytes(field, 4);
  const auto quantized = step.parameter->table(convolution_field::quantized);
  if (!quantized) return false;
  quantized->vector_bytes(quantized_field::buffer);
  quantized->vector_bytes(quantized_field::scales, 4);
  constexpr int half_storage = 3;
  return quantized->scalar<std::int32_t>(quantized_field::type) == half_storage;
}

/// Where the operator's part of the external weights ends. It lists an offset, and then the sizes of its arrays.
std::uint64_t external_end(const Operator& step) {
  constexpr int of_scale = 3;
  constexpr int of_layer_norm = 5;
  const int field = step.has(ParameterType::blob)          ? int{blob_field::external}
                    : step.has(ParameterType::convolution) ? int{convolution_field::external}
                    : step.has(ParameterType::scale)       ? of_scale
                    : step.has(ParameterType::layer_norm)  ? of_layer_norm
                                                           : -1;
  if (field < 0) return 0;
  std::uint64_t end = 0;
  for (const std::uint64_t part : step.parameter->scalars<std::uint64_t>(field)) {
    if (__builtin_add_overflow(end, part, &end)) fail(ErrorKind::file, "the file is damaged: a size is negative");
  }
  return end;
}

std::vector<ModelFile> list_files(const ModelSource& source, std::span<const Operator> operators) {
  std::uint64_t needed = 0;
  for (const Operator& step : operators) needed = std::max(needed, external_end(step));
  if (needed == 0) return {};
  const fs::path path = *find_weights_file(source, source.path.extension().string() + ".weight", true);
  if (const std::size_t size = MappedFile(path).bytes().size(); size < needed) {
    fail(ErrorKind::file, "its weights in {} are cut short: expected {} bytes; found {}", path.string(), needed, size);
  }
  return {{"model", source.path}, {"weights", path}};
}

/// The file gives types only to inputs and constants. Most operators keep the type of their first input.
DType output_type(const Operator& step, std::size_t position, std::span<const DType> types) {
  const auto of_input = [&](std::size_t i) { return i < step.inputs.size() ? types[step.inputs[i]] : DType::float32; };
  constexpr std::array comparisons{10, 11, 12, 15, 16, 22};
  if (step.has(ParameterType::input)) return held_type(step.number(input_field::type, float_code));
  if (step.has(ParameterType::blob)) return held_type(step.number(blob_field::type, float_code));
  switch (step.type) {
    case OperatorType::arg_max:
    case OperatorType::arg_min:
    case OperatorType::rank:
    case OperatorType::shape:
    case OperatorType::size:
    case OperatorType::where: return DType::int32;
    case OperatorType::binary: return std::ranges::count(comparisons, step.number(0)) != 0 ? DType::int32 : of_input(0);
    case OperatorType::cast: return held_type(step.number(1));
    case OperatorType::top_k: return position == 0 ? of_input(0) : DType::int32;
    case OperatorType::cast_like:
    case OperatorType::fill:
    case OperatorType::select: return of_input(1);
    case OperatorType::one_hot: return of_input(2);
    case OperatorType::int8_to_float: return DType::float32;
    case OperatorType::float_to_int8: return DType::int8;
    default: return of_input(0);
  }
}

TensorInfo describe_input(const Operator& step, std::string_view name) {
  if (!step.has(ParameterType::input) || step.outputs.size() != 1) {
    fail(ErrorKind::file, "the file is damaged: input '{}' has no description", name);
  }
  const auto dims = step.parameter->scalars<std::int32_t>(input_field::dims);
  constexpr std::size_t most_axes = 8;
  if (dims.size() > most_axes) fail(ErrorKind::file, "expected at most {} axes; found {}", most_axes, dims.size());
  // An input of unknown rank is written as a scalar is.
  TensorInfo info{.name = std::string(name), .dtype = output_type(step, 0, {}), .rank_known = !dims.empty()};
  for (const std::int32_t size : dims) info.shape.push_back(size > 0 ? size : open_size);
  return info;
}

bool is_channels_last(const Operator& step) {
  constexpr std::int8_t nhwc = 1;
  return step.has(ParameterType::input) && step.parameter->scalar<std::int8_t>(input_field::layout) == nhwc;
}

/// Those that the file names, or else the tensors that no operator reads.
std::vector<std::size_t> find_outputs(const FlatTable& net, std::span<const Operator> operators,
                                      std::span<const std::string_view> names) {
  std::map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < names.size(); ++i) positions[names[i]] = i;
  std::vector<std::size_t> outputs;
  for (const std::string_view name : net.strings(net_field::output_names)) {
    if (const auto found = positions.extract(name)) outputs.push_back(found.mapped());
  }
  if (!outputs.empty()) return outputs;
  std::set<std::size_t> taken;
  for (const Operator& step : operators) taken.insert(step.inputs.begin(), step.inputs.end());
  for (const Operator& step : operators) {
    for (const std::size_t output : step.outputs) {
      if (!step.inputs.empty() && taken.insert(output).second) outputs.push_back(output);
    }
  }
  if (outputs.empty()) fail(ErrorKind::file, "the graph computes no output");
  return outputs;
}

void require_unique_names(std::span<const TensorInfo> tensors, std::string_view role) {
  std::set<std::string_view> names{""};
  for (const TensorInfo& tensor : tensors) {
    if (names.insert(tensor.name).second) continue;
    fail(ErrorKind::file, "MNN finds each {} by its name, but the name '{}' is empty or used twice", role, tensor.name);
  }
}

Entry describe_entry(const FlatTable& net, std::span<const Operator> operators,
                     std::span<const std::string_view> names) {
  Entry entry{.name = "main"};
  ValueFlow flow;
  for (std::size_t i = 0; i < names.size(); ++i) flow.add_tensor();
  std::vector<DType> types(names.size(), DType::float32);
  std::vector<std::size_t> inputs;
  for (const Operator& step : operators) {
    const bool is_half = verify_weights(step);
    flow.connect(step.inputs, step.outputs,
                 step.type == OperatorType::shape ? ValueFlow::Use::sizes : ValueFlow::Use::values);
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      types[step.outputs[i]] = output_type(step, i, types);
      if (is_half) flow.note_type(step.outputs[i], DType::float16);
    }
    if (step.type == OperatorType::detection_output || step.type == OperatorType::detection_post_process) {
      for (const std::size_t input : step.inputs) flow.note_steering(input, a_suppression);
    }
    if (step.type != OperatorType::input) continue;
    entry.inputs.push_back(describe_input(step, step.outputs.empty() ? "" : names[step.outputs[0]]));
    inputs.push_back(step.outputs[0]);
  }
  const std::vector<std::size_t> outputs = find_outputs(net, operators, names);
  for (const std::size_t i : outputs) {
    entry.outputs.push_back({.name = std::string(names[i]), .dtype = types[i], .rank_known = false});
  }
  require_unique_names(entry.inputs, "input");
  require_unique_names(entry.outputs, "output");
  flow.trace();
  flow.describe(entry, inputs, outputs);
  return entry;
}

/// Only the root table is looked at, which is at the start, so that a file that is cut short passes.
bool recognise(const ModelSource& source) try {
  const FlatTable net = FlatTable::root(source.bytes);
  const auto root = ByteReader(source.bytes).read<std::uint32_t>();
  const std::int64_t vtable = std::int64_t{root} - ByteReader(source.bytes.subspan(root)).read<std::int32_t>();
  // Between the root's offset and its vtable there is only padding, where other formats have their identifier.
  constexpr std::int64_t furthest_vtable = 4 + 16;
  if (vtable < 4 || vtable > furthest_vtable || vtable >= root) return false;
  if (as_text(source.bytes).substr(4, vtable - 4).find_first_not_of('\0') != std::string_view::npos) return false;
  constexpr std::array offsets{
      net_field::code,         net_field::tensor_details, net_field::extra,     net_field::operators,
      net_field::output_names, net_field::tensor_names,   net_field::subgraphs, net_field::uuid};
  return net.has(net_field::operators) && net.has(net_field::tensor_names) &&
         std::ranges::all_of(offsets, [&](int field) {
           const auto offset = net.scalar<std::uint32_t>(field, 4);
           return offset != 0 && offset % 4 == 0;
         });
} catch (const Error&) {
  return false;
}

Model read(const ModelSource& source) {
  const FlatTable net = FlatTable::root(source.bytes);
  net.string(net_field::code);
  net.string(net_field::uuid);
  net.table(net_field::extra);
  net.tables(net_field::tensor_details);
  const std::vector<std::string_view> names = net.strings(net_field::tensor_names);
  std::vector<Operator> operators;
  for (const FlatTable& table : net.tables(net_field::operators)) {
    operators.push_back(read_operator(table, names.size()));
  }
  Model model{.files = list_files(source, operators), .entries = {describe_entry(net, operators, names)}};
  if (!net.tables(net_field::subgraphs).empty()) model.untraced_choice = a_branch;
  model.channels_last = std::ranges::any_of(operators, is_channels_last);
  return model;
}

}  // namespace
}  // namespace mnn

extern const Format mnn_format{.name = "mnn", .recognise = mnn::recognise, .read = mnn::read};

}  // namespace inferometer
