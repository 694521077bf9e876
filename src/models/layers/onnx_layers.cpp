// Protobuf merges a second `graph` field into the first, so a copy is the file with a graph of outputs appended.

#include <algorithm>
#include <numeric>

#include "core/dtype.hpp"
#include "core/proto_writer.hpp"
#include "core/text.hpp"
#include "models/layers/rewriter.hpp"
#include "models/onnx_graph.hpp"

namespace inferometer {
namespace {

/// Where an operator on quantised integers has the scale of its result. The zero point follows it.
const std::map<std::string_view, std::size_t> result_scales{
    {"QGemm", 7},          {"QLinearAdd", 6},       {"QLinearAveragePool", 3},
    {"QLinearConcat", 0},  {"QLinearConv", 6},      {"QLinearGlobalAveragePool", 3},
    {"QLinearMatMul", 6},  {"QLinearLeakyRelu", 3}, {"QLinearMul", 6},
    {"QLinearSigmoid", 3}, {"QLinearSoftmax", 3},   {"QuantizeLinear", 1}};

/// These only move their first operand's values, so quantised ones keep their scale.
const std::set<std::string_view> moves_values{"Flatten", "Gather",    "Identity", "MaxPool", "Pad",
                                              "Relu",    "Reshape",   "Resize",   "Slice",   "Split",
                                              "Squeeze", "Transpose", "Unsqueeze"};

/// ONNX Runtime's quantiser adds this to the name of a tensor that it turns into integers.
constexpr std::string_view quantised_suffix = "_quantized";

bool makes_container(const OnnxNode& node) { return mentions(node.op, {"sequence", "optional", "zipmap"}); }

class OnnxLayers {
 public:
  LayerList list;
  std::vector<std::string> tensors;  ///< For each layer, the tensor that holds its values.

  OnnxLayers(const OnnxGraph& graph, const Entry& entry) : graph_(graph) {
    for (const TensorInfo& input : entry.inputs) {
      list.add_input(input.name);
      if (input.quantization) scales_[input.name] = *input.quantization;
    }
    for (const OnnxValue& output : graph.outputs) outputs_.insert(output.name);
    for (const OnnxNode& node : graph.nodes) {
      for (const std::string_view input : node.inputs) readers_[input].push_back(&node);
    }
    has_containers_ = !entry.sizes.stacks.empty() || std::ranges::any_of(graph.nodes, makes_container);
    // A body's nodes come before their own node, which reads whatever they read.
    std::vector<std::string> operands;
    for (const OnnxNode& node : graph.nodes) {
      operands.insert(operands.end(), node.inputs.begin(), node.inputs.end());
      if (node.is_nested) continue;
      for (const std::string_view output : node.outputs) add(node, std::string(output), operands);
      operands.clear();
    }
    for (const std::string_view output : outputs_) list.add_output(std::string(output), std::string(output));
  }

 private:
  void add(const OnnxNode& node, const std::string& tensor, LayerList::Keys operands) {
    if (tensor.empty() || (!readers_.contains(tensor) && !outputs_.contains(tensor))) return;
    if (node.op == "Shape" || node.op == "Size") return list.add_shape(tensor);
    note_scale(node, tensor);
    const bool may_be_container =
        has_containers_ && (makes_container(node) || node.op == "Identity" || !node.bodies.empty());
    const bool only_converts =
        node.op == "QuantizeLinear" || node.op == "DynamicQuantizeLinear" || node.op == "DequantizeLinear";
    if (may_be_container || only_converts) return list.pass_through(tensor, operands);

    Layer layer{.name = tensor, .op = std::string(node.op)};
    const std::string held = follow_quantising(tensor, layer.aliases);
    // Integers whose scale is not known cannot stand for the real values.
    if (tensor.ends_with(quantised_suffix) && (held != tensor || scales_.contains(held))) {
      layer.aliases.push_back(tensor.substr(0, tensor.size() - quantised_suffix.size()));
    }
    if (scales_.contains(held)) layer.quantization = scales_.at(held);
    if (list.add(tensor, operands, std::move(layer), reads_real_constant(node))) tensors.push_back(held);
  }

  /// The model goes on with the quantised values. Their range may also stand in for a Relu that has been dropped.
  std::string follow_quantising(const std::string& tensor, std::vector<std::string>& aliases) {
    std::string held = tensor;
    if (const OnnxNode* quantise = outputs_.contains(tensor) ? nullptr : first_if_all_are("QuantizeLinear", tensor)) {
      held = aliases.emplace_back(quantise->output(0));
      note_scale(*quantise, held);
    }
    for (const OnnxNode* reader : readers_of(held)) {
      if (reader->op != "DequantizeLinear" || reader->is_nested || reader->input(0) != held) continue;
      aliases.emplace_back(reader->output(0));
    }
    const OnnxNode* dequantise = first_if_all_are("DequantizeLinear", held);
    return dequantise != nullptr && !scales_.contains(held) ? std::string(dequantise->output(0)) : held;
  }

  std::span<const OnnxNode* const> readers_of(std::string_view tensor) const {
    const auto found = readers_.find(tensor);
    return found != readers_.end() ? found->second : std::span<const OnnxNode* const>();
  }

  const OnnxNode* first_if_all_are(std::string_view op, std::string_view tensor) const {
    const auto readers = readers_of(tensor);
    const auto is_such = [&](const OnnxNode* each) {
      return each->op == op && !each->is_nested && each->input(0) == tensor;
    };
    return !readers.empty() && std::ranges::all_of(readers, is_such) ? readers.front() : nullptr;
  }

  void note_scale(const OnnxNode& node, const std::string& tensor) {
    const std::string operand(node.input(0));
    if (moves_values.contains(node.op) && scales_.contains(operand) && node.output(0) == tensor)
      scales_[tensor] = scales_[operand];
    const auto place = result_scales.find(node.op);
    if (place == result_scales.end()) return;
    const auto scale = graph_.values_of(node.input(place->second));
    const auto zero = graph_.values_of(node.input(place->second + 1));
    const bool has_zero = !node.input(place->second + 1).empty();
    if (scale.size() != 1 || !(scale[0] > 0) || (has_zero && zero.size() != 1)) return;
    scales_[tensor] = {{scale[0]}, {has_zero ? static_cast<std::int64_t>(zero[0]) : 0}};
  }

  bool reads_real_constant(const OnnxNode& node) const {
    return std::ranges::any_of(node.inputs, [&](std::string_view input) {
      const auto found = graph_.constants.find(input);
      if (found == graph_.constants.end() || found->second.shape.size() < 2) return false;
      return found->second.dtype != DType::int64 && found->second.dtype != DType::boolean;
    });
  }

  const OnnxGraph& graph_;
  std::set<std::string_view> outputs_;
  std::map<std::string_view, std::vector<const OnnxNode*>> readers_;
  std::map<std::string, Quantization> scales_;
  bool has_containers_ = false;
};

class OnnxRewriter final : public LayerRewriter {
 public:
  OnnxRewriter(const Model& model, const Entry& entry) : model_(model) {
    const MappedFile file(model.file());
    const OnnxGraph graph = read_onnx_graph(model.file(), file);
    OnnxLayers found(graph, entry);
    layers_ = std::move(found.list.layers());
    tensors_ = std::move(found.tensors);
    for (const OnnxValue& output : graph.outputs) outputs_.emplace(output.name);
  }

  const std::vector<Layer>& layers() const override { return layers_; }

  ExposedModel expose(std::span<const std::size_t> wanted, const fs::path& folder) const override {
    ExposedModel copy;
    ProtoWriter graph;
    for (const std::size_t layer : wanted) {
      const std::string& tensor = copy.outputs.emplace_back(tensors_[layer]);
      if (!outputs_.contains(tensor) && copy.added.insert(tensor).second) add_output(graph, tensor);
    }
    // A second reader stops fusion as an output does. Unlike Shape, ONNX Runtime never folds Size away.
    add_readers(graph, "Size", unfused_, copy);
    copy.model = write(graph, folder);
    return copy;
  }

  void keep_unfused(std::vector<std::size_t> layers) override { unfused_ = std::move(layers); }

  std::optional<ExposedModel> expose_shapes(const fs::path& folder) const override {
    ExposedModel copy;
    ProtoWriter graph;
    std::vector<std::size_t> all(layers_.size());
    std::iota(all.begin(), all.end(), 0);
    copy.outputs = add_readers(graph, "Shape", all, copy);
    copy.model = write(graph, folder);
    return copy;
  }

 private:
  /// The file need not say what type an inner tensor has, so the output has none, and the runtime infers it.
  static void add_output(ProtoWriter& graph, const std::string& name) {
    enum { output_field = 12, name_field = 1 };
    graph.message(output_field, ProtoWriter().text(name_field, name));
  }

  /// Returns the names of the new outputs. ONNX Runtime computes the last node of a file first, with all that it needs.
  /// So the readers are written backwards; otherwise every layer would be held until the end of the run.
  std::vector<std::string> add_readers(ProtoWriter& graph, std::string_view op, std::span<const std::size_t> layers,
                                       ExposedModel& copy) const {
    enum { node_field = 1 };
    enum { input_field = 1, output_field = 2, type_field = 4 };
    std::vector<std::string> names(layers.size());
    for (std::size_t i = layers.size(); i-- > 0;) {
      names[i] = *copy.added.insert(format("inferometer.{}", layers[i])).first;
      graph.message(
          node_field,
          ProtoWriter().text(input_field, tensors_[layers[i]]).text(output_field, names[i]).text(type_field, op));
      add_output(graph, names[i]);
    }
    return names;
  }

  Model write(const ProtoWriter& graph, const fs::path& folder) const {
    enum { graph_field = 7 };
    const fs::path path = folder / model_.file().filename();
    start_copy(model_.file(), path);
    patch_copy(path, fs::file_size(path), as_bytes(ProtoWriter().message(graph_field, graph).bytes()));
    copy_external_weights(model_, folder);
    return read_model(path);
  }

  const Model& model_;
  std::vector<Layer> layers_;
  std::vector<std::string> tensors_;
  std::set<std::string> outputs_;
  std::vector<std::size_t> unfused_;
};

}  // namespace

std::unique_ptr<LayerRewriter> open_onnx_rewriter(const Model& model, const Entry& entry) {
  return std::make_unique<OnnxRewriter>(model, entry);
}

}  // namespace inferometer
