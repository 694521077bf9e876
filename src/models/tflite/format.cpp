#include "models/format.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/external_weights.hpp"
#include "models/tflite/flow.hpp"

namespace inferometer {
namespace {

using tflite::Graph;
using tflite::GraphTensor;

std::optional<Quantization> checked_quantization(const GraphTensor& tensor) {
  if (!tensor.quantization || !traits(*tensor.dtype).is_integer()) return std::nullopt;
  Quantization quantization = *tensor.quantization;
  const auto count = std::ssize(quantization.scales);
  // Converters write a scale of 0 on integers that are not quantised.
  if (count == 1 && quantization.scales.front() == 0) return std::nullopt;
  if (!std::ranges::all_of(quantization.scales, [](double scale) { return std::isfinite(scale) && scale > 0; })) {
    fail(ErrorKind::file, "expected positive quantisation scales");
  }
  if (count == 1) quantization.axis = 0;
  const int axis = quantization.axis;
  const bool fits = count == 1 || (axis >= 0 && axis < std::ssize(tensor.shape) && tensor.shape[axis] == count);
  if (!fits || std::ssize(quantization.zero_points) != count) {
    fail(ErrorKind::file, "{} scales and {} zero points along axis {} do not fit {}", count,
         quantization.zero_points.size(), axis, describe(*tensor.dtype, tensor.shape));
  }
  return quantization;
}

TensorInfo describe_tensor(const GraphTensor& tensor, std::string name) {
  if (!tensor.dtype) fail(ErrorKind::file, "its element type ({}) is not one of numbers or strings", tensor.type_code);
  if (tensor.shape.size() > max_rank) {
    fail(ErrorKind::file, "expected at most {} axes, found {}", max_rank, tensor.shape.size());
  }
  TensorInfo info{std::move(name), *tensor.dtype, tensor.shape, {}, checked_quantization(tensor)};
  info.byte_size();  // refuses a shape that overflows
  return info;
}

/// Turns signatures into entries. They may share graphs, and graphs may list a tensor many times, so a small file could
/// describe an enormous result.
class Describer {
 public:
  explicit Describer(std::size_t file_size) : work_left_(64 * file_size + (1 << 20)) {}

  Entry describe_entry(const Graph& graph, const tflite::Signature& signature) {
    Entry entry{signature.name, describe_all(graph, graph.inputs, signature.input_names, "input"),
                describe_all(graph, graph.outputs, signature.output_names, "output")};
    const bool takes_scalars = std::ranges::all_of(entry.inputs, [](const auto& input) { return input.shape.empty(); });
    for (std::size_t i = 0; i < entry.outputs.size(); ++i) {
      entry.outputs[i].rank_known =
          !entry.outputs[i].shape.empty() || graph.tensors[graph.outputs[i]].has_rank || takes_scalars;
    }

    for (const tflite::Operator& op : graph.operators) spend(16 + op.inputs.size() + op.outputs.size());
    const auto hints = tflite::safe_values(graph);
    for (std::size_t i = 0; i < entry.inputs.size(); ++i) {
      if (const auto hint = hints.find(graph.inputs[i]); hint != hints.end()) {
        entry.hints[entry.inputs[i].name] = hint->second;
      }
    }
    return entry;
  }

  bool keeps_state(const tflite::File& file, std::size_t graph) {
    const auto [known, is_new] = keeps_state_.try_emplace(graph);
    if (!is_new) return known->second;
    for (const Graph& each : file.graphs) spend(1 + (each.operators.size() + each.tensors.size()) / 8);
    return known->second =
               !tflite::state_initialisers(file, graph).empty() || !tflite::variable_tensors(file, graph).empty();
  }

 private:
  void spend(std::size_t work) {
    if (work > work_left_) fail(ErrorKind::file, "the file is damaged: its signatures describe far more than it holds");
    work_left_ -= work;
  }

  std::vector<TensorInfo> describe_all(const Graph& graph, const std::vector<std::int32_t>& indices,
                                       const std::map<std::int32_t, std::string>& aliases, std::string_view role) {
    std::vector<TensorInfo> infos;
    std::set<std::string> taken;
    for (const std::int32_t index : indices) {
      const GraphTensor& tensor = graph.tensors[index];
      const auto alias = aliases.find(index);
      std::string name = alias != aliases.end() && !alias->second.empty() ? alias->second : tensor.name;
      spend(256 + name.size() + (tensor.quantization ? 16 * tensor.quantization->scales.size() : 0));
      if (name.empty() || taken.contains(name)) name = format("{}{}", role, infos.size());
      while (!taken.insert(name).second) name += '_';
      infos.push_back(with_context(format("{} '{}'", role, name), [&] { return describe_tensor(tensor, name); }));
    }
    return infos;
  }

  std::size_t work_left_;
  std::map<std::size_t, bool> keeps_state_;  ///< By graph.
};

Model read_tflite_model(const ModelSource& source) {
  const tflite::File file = tflite::read_file(source.bytes);
  Describer describer(source.bytes.size());
  ExternalWeights weights(source);
  for (const auto& [index, offset, length] : file.external_weights)
    weights.require(file.external_files[index], offset, length);
  Model model{.files = weights.files()};
  const tflite::FileFlow flow(file);
  std::set<std::string_view> names;
  for (const tflite::Signature& signature : file.signatures) {
    if (!names.insert(signature.name).second) fail(ErrorKind::file, "two signatures are named '{}'", signature.name);
    model.entries.push_back(describer.describe_entry(file.graphs[signature.graph], signature));
    flow.describe(model.entries.back(), signature.graph);
    model.entries.back().keeps_state = describer.keeps_state(file, signature.graph);
  }
  std::ranges::stable_partition(model.entries, [](const Entry& entry) { return entry.name == "serving_default"; });
  return model;
}

}  // namespace

extern const Format tflite_format{
    .name = "tflite",
    .recognise = [](const ModelSource& source) { return has_magic(source.bytes, 4, "TFL3"); },
    .read = read_tflite_model,
    .channels_last = true};
extern const Format circle_format{
    .name = "circle",
    .recognise = [](const ModelSource& source) { return has_magic(source.bytes, 4, "CIR0"); },
    .read = read_tflite_model,
    .channels_last = true};

}  // namespace inferometer
