#include "adapters/litert/limits.hpp"

#include "adapters/litert/api.hpp"
#include "core/errors.hpp"

namespace inferometer::litert {
namespace {

void check_settings(const Request& request) {
  const bool uses_xnnpack = request.is_on("xnnpack");
  if (request.device.is_cpu()) {
    if (request.is_on("cpu_fallback")) fail(ErrorKind::usage, "the option cpu_fallback needs --device gpu");
    if (!uses_xnnpack && request.precision == Precision::f16) {
      fail(ErrorKind::usage, "only XNNPACK computes in f16 on the CPU. Leave out --precision f16 or xnnpack=off");
    }
    if (!uses_xnnpack && !request.cache.empty()) {
      fail(ErrorKind::usage, "the cache holds XNNPACK's packed weights. Leave out --cache or xnnpack=off");
    }
    return;
  }
  if (request.device.index != 0) fail(ErrorKind::unavailable, "LiteRT chooses the GPU itself. Use --device gpu");
  if (request.option("cpu_fallback") == "off") refuse_cpu_settings(request);
}

void check_precision(const tflite::File& file, const Request& request) {
  const auto has_floats = [](const tflite::Graph& graph) {
    return std::ranges::count(graph.tensors, DType::float32, &tflite::GraphTensor::dtype) != 0;
  };
  if (request.device.is_cpu() && request.precision == Precision::f16 && std::ranges::none_of(file.graphs, has_floats)) {
    fail(ErrorKind::usage, "--precision f16 would change nothing: the model has no f32 tensor. Leave it out");
  }
}

void check_quantization(const tflite::File& file) {
  for (const tflite::Graph& graph : file.graphs) {
    for (const tflite::GraphTensor& tensor : graph.tensors) {
      if (!tensor.quantization || tensor.shape.empty()) continue;
      const int axis = tensor.quantization->axis;
      if (axis >= 0 && axis < std::ssize(tensor.shape)) continue;
      fail(ErrorKind::file,
           "tensor '{}' has quantized_dimension {} but rank {}, which LiteRT refuses. Convert the model again, or "
           "try --runtime onert",
           tensor.name, axis, tensor.shape.size());
    }
  }
}

// LiteRT's kernel takes the state for int16 without looking, and writes past its end. Only tflite-micro has one for
// int8.
void check_svdf_state(const tflite::Graph& graph) {
  constexpr std::size_t state_operand = 4;
  for (const tflite::Operator& op : graph.operators) {
    if (op.code != tflite::Op::svdf || op.inputs.size() <= state_operand) continue;
    const std::int32_t state = op.inputs[state_operand];
    if (state == tflite::no_tensor || graph.tensors[state].dtype != DType::int8) continue;
    fail(ErrorKind::file, "an SVDF has a state of 8 bits, which crashes LiteRT's kernel. Quantise it to 16 bits");
  }
}

// LiteRT finds tensors by name even where we give positions.
void check_names(const tflite::Graph& graph, const std::vector<std::int32_t>& tensors,
                 const std::map<std::int32_t, std::string>& aliases) {
  std::map<std::string_view, std::int32_t> owners;
  for (const std::int32_t tensor : tensors) {
    const auto alias = aliases.find(tensor);
    const std::string_view name = alias != aliases.end() ? alias->second : graph.tensors[tensor].name;
    if (name.empty() || owners.try_emplace(name, tensor).first->second == tensor) continue;
    fail(ErrorKind::file,
         "two inputs or two outputs are named '{}', and litert cannot tell them apart. Use --runtime tflite", name);
  }
}

void check_ranks(const tflite::Graph& graph, const std::vector<std::int32_t>& tensors) {
  for (const std::int32_t index : tensors) {
    const tflite::GraphTensor& tensor = graph.tensors[index];
    if (tensor.shape.size() <= max_axes) continue;
    fail(ErrorKind::file, "'{}' has {} axes, and litert's inputs and outputs have at most {}. Use --runtime tflite",
         tensor.name, tensor.shape.size(), max_axes);
  }
}

}  // namespace

void refuse_cpu_settings(const Request& request) {
  if (request.threads == 1 && request.is_on("xnnpack") && !request.is_on("flush_denormals")) return;
  fail(ErrorKind::usage,
       "--threads, xnnpack and flush_denormals apply to operators on the CPU, and here the GPU takes them all. "
       "Leave them out, or add --option cpu_fallback=on");
}

void check_request(const Request& request, const tflite::File& file) {
  check_settings(request);
  check_precision(file, request);
}

void check_package_limits(const tflite::File& file) {
  check_quantization(file);
  std::ranges::for_each(file.graphs, check_svdf_state);
}

void check_file(const tflite::File& file, std::string_view signature_name) {
  check_package_limits(file);
  tflite::refuse_variable_tensors(file, "litert");
  const tflite::Signature& signature = file.signatures[file.signature_index(signature_name)];
  const tflite::Graph& graph = file.graphs[signature.graph];
  check_names(graph, graph.inputs, signature.input_names);
  check_names(graph, graph.outputs, signature.output_names);
  check_ranks(graph, graph.inputs);
  check_ranks(graph, graph.outputs);
}

}  // namespace inferometer::litert
