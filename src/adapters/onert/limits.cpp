#include "adapters/onert/limits.hpp"

#include <algorithm>
#include <set>

#include "adapters/onert/api.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer::onert {
namespace {

using tflite::Op;

void check_entry(const Entry& entry, const tflite::File& file) {
  if (file.signatures[file.signature_index(entry.name)].graph == 0) return;
  const auto first = std::ranges::find(file.signatures, 0U, &tflite::Signature::graph);
  fail(ErrorKind::unavailable, "onert runs only a model's first graph, and entry '{}' is another. Use {}", entry.name,
       first == file.signatures.end() ? "another runtime" : format("--entry {}, or another runtime", first->name));
}

void check_tensors(const std::vector<TensorInfo>& tensors, std::string_view role) {
  constexpr std::array dtypes{DType::float32, DType::int32, DType::int64, DType::uint8, DType::int8, DType::boolean};
  for (const TensorInfo& tensor : tensors) {
    if (std::ranges::count(dtypes, tensor.dtype) != 0 && tensor.shape.size() <= max_axes) continue;
    fail(ErrorKind::file, "{} '{}' is {}, but onert takes only f32, i32, i64, u8, i8 and bool, with up to {} axes",
         role, tensor.name, describe(tensor), max_axes);
  }
}

// onert has kernels for these TensorFlow operators, and crashes on any other custom one.
void check_custom_operators(const tflite::File& file) {
  constexpr auto known =
      std::to_array<std::string_view>({"AddV2", "All", "BatchMatMulV2", "BroadcastTo", "Erf", "FusedBatchNormV3",
                                       "StatelessRandomUniform", "TFLite_Detection_PostProcess"});
  auto names = file.custom_operators();
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(known, name) != 0; });
  if (names.empty()) return;
  fail(ErrorKind::file, "onert lacks the model's custom operators: {}. Convert it with builtin operators only",
       join(names));
}

// onert sizes a strided slice again only if its data's size has changed. Otherwise it goes on with the open sizes.
void check_strided_slices(const tflite::Graph& graph) {
  const auto dependences = tflite::dependences(graph);
  const auto is_computed = [&](auto input) { return input != tflite::no_tensor && !graph.tensors[input].is_constant; };
  for (const tflite::Operator& op : graph.operators) {
    if (op.code != Op::strided_slice || op.inputs.empty() || op.outputs.empty()) continue;
    if (op.inputs[0] == tflite::no_tensor || op.outputs[0] == tflite::no_tensor) continue;
    const tflite::GraphTensor& output = graph.tensors[op.outputs[0]];
    if (dependences[op.inputs[0]].sized_in_run || std::ranges::count(output.shape, open_size) == 0 ||
        std::ranges::none_of(std::span(op.inputs).subspan(1), is_computed)) {
      continue;
    }
    fail(ErrorKind::file,
         "tensor '{}' is a STRIDED_SLICE with computed bounds, which crashes onert. Use another runtime", output.name);
  }
}

/// The kinds of operator that take threads of their own choosing, in words.
std::set<std::string> disobedient_kernels(const tflite::File& file) {
  std::set<std::string> found;
  for (const tflite::Graph& graph : file.graphs) {
    for (const tflite::Operator& op : graph.operators) {
      if (op.inputs.empty() || op.inputs[0] == tflite::no_tensor) continue;
      const auto dtype = graph.tensors[op.inputs[0]].dtype;
      const bool convolves = op.code == Op::conv_2d || op.code == Op::depthwise_conv_2d;
      if (op.code == Op::broadcast_to || (convolves && dtype == DType::float32)) {
        found.emplace("float convolutions and broadcasts on a thread for each of the machine's CPUs");
      } else if (op.code == Op::conv_2d && dtype == DType::uint8) {
        found.emplace("uint8 convolutions on half of the machine's CPUs, for one instance at a time");
      }
    }
  }
  return found;
}

}  // namespace

void check_shape(const TensorInfo& input, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t declared = input.shape[axis];
    const bool may_change = declared == open_size || (axis == 0 && declared == 1);
    if (shape[axis] == declared || (may_change && shape[axis] >= 1 && shape[axis] <= INT32_MAX)) continue;
    fail(ErrorKind::usage,
         "input '{}': expected {}, found {}. On onert only open sizes and a leading 1 may change, and not to 0",
         input.name, describe(input), describe(input.dtype, shape));
  }
}

void check_limits(const Model& model, const Entry& entry) {
  const tflite::File file = tflite::read_file(MappedFile(model.file()).bytes());
  with_context(model.file().string(), [&] { tflite::refuse_variable_tensors(file, "onert"); });
  check_entry(entry, file);
  with_context(model.file().string(), [&] {
    check_custom_operators(file);
    check_strided_slices(file.graphs.front());
    check_tensors(entry.inputs, "input");
    check_tensors(entry.outputs, "output");
  });
}

void note_disobedient_kernels(const tflite::File& file, LoadLog& log) {
  for (const std::string& kernels : disobedient_kernels(file)) {
    log.notice("threads_not_obeyed",
               format("onert runs {}, whatever --threads says. Only --cpus limits the cores that those threads share.",
                      kernels));
  }
}

}  // namespace inferometer::onert
