#include <algorithm>

#include "core/dtype.hpp"
#include "models/onnx_graph.hpp"
#include "models/value_flow.hpp"

namespace inferometer {
namespace {

using Name = std::string_view;
using Ids = std::vector<ValueFlow::Id>;
using Use = ValueFlow::Use;

bool is_among(Name op, std::initializer_list<Name> ops) { return std::ranges::find(ops, op) != ops.end(); }

Use use_of(Name op) {
  if (is_among(op, {"Shape", "Size", "SequenceLength", "EyeLike", "RandomNormalLike", "RandomUniformLike"})) {
    return Use::sizes;
  }
  if (is_among(op, {"ConstantOfShape", "NonMaxSuppression", "NonZero", "Range", "Unique"})) return Use::all_as_sizes;
  if (is_among(op, {"Compress", "Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "SplitToSequence", "Tile",
                    "TopK", "Upsample"})) {
    return Use::first_as_data;
  }
  return Use::values;
}

std::span<const ValueFlow::Id> after(std::size_t count, const Ids& ids) {
  return std::span(ids).subspan(std::min(count, ids.size()));
}

class FlowBuilder {
 public:
  explicit FlowBuilder(const OnnxGraph& graph) : graph_(graph) {
    add_nodes(graph.nodes, "");
    for (const auto& [name, constant] : graph.constants) flow_.note_type(id_of(name, ""), constant.dtype);
    for (const auto& [name, function] : graph.functions) add_nodes(function.nodes, name);
  }

  void describe(Entry& entry) {
    const auto ids_of_tensors = [&](const std::vector<TensorInfo>& tensors) {
      Ids ids;
      for (const TensorInfo& tensor : tensors) ids.push_back(id_of(tensor.name, ""));
      return ids;
    };
    const Ids inputs = ids_of_tensors(entry.inputs);
    const Ids outputs = ids_of_tensors(entry.outputs);
    flow_.trace();
    flow_.describe(entry, inputs, outputs);
  }

 private:
  /// A function's names are its own, so `scope` is the function, or empty. An empty name is an operand left out.
  ValueFlow::Id id_of(Name name, Name scope) {
    if (name.empty()) return flow_.add_tensor();
    const auto [place, is_new] = ids_.try_emplace({scope, name});
    if (is_new) place->second = flow_.add_tensor();
    return place->second;
  }

  Ids ids_of(std::span<const Name> names, Name scope) {
    Ids ids;
    for (const Name name : names) ids.push_back(id_of(name, scope));
    return ids;
  }

  void add_nodes(std::span<const OnnxNode> nodes, Name scope) {
    for (const OnnxNode& node : nodes) {
      const Ids inputs = ids_of(node.inputs, scope);
      const Ids outputs = ids_of(node.outputs, scope);
      if (const auto called = graph_.functions.find(node.op); called != graph_.functions.end()) {
        const OnnxBody& ends = called->second.ends;
        flow_.pass(inputs, ids_of(std::span(ends.inputs).first(std::min(inputs.size(), ends.inputs.size())), node.op));
        flow_.pass(ids_of(std::span(ends.outputs).first(std::min(outputs.size(), ends.outputs.size())), node.op),
                   outputs);
      } else if (node.op == "Loop" && node.bodies.size() == 1) {
        add_loop(inputs, ids_of(node.bodies[0].inputs, scope), ids_of(node.bodies[0].outputs, scope), outputs);
      } else {
        add_operator(node, inputs, outputs, scope);
      }
    }
  }

  /// The inputs are a count, a condition and the carried values. The body gives the next condition first.
  void add_loop(const Ids& inputs, const Ids& body_inputs, const Ids& body_outputs, const Ids& outputs) {
    for (std::size_t i = 0; i < std::min<std::size_t>(2, inputs.size()); ++i) flow_.note_steering(inputs[i], a_loop);
    if (!body_outputs.empty()) flow_.note_steering(body_outputs[0], a_loop);
    flow_.pass(after(1, inputs), after(1, body_inputs));
    flow_.pass(body_outputs, after(1, body_inputs));
    flow_.pass(after(2, inputs), outputs);
    flow_.pass(after(1, body_outputs), outputs);
  }

  void add_operator(const OnnxNode& node, const Ids& inputs, const Ids& outputs, Name scope) {
    flow_.connect(inputs, outputs, use_of(node.op));
    for (const OnnxBody& body : node.bodies) {
      flow_.connect(inputs, ids_of(body.inputs, scope));
      flow_.pass(ids_of(body.outputs, scope), outputs);
    }
    // ONNX Runtime's own operators for generating text loop until an end token.
    const Name choice = node.op == "If"                  ? a_branch
                        : node.op == "NonMaxSuppression" ? a_suppression
                        : is_among(node.op, {"BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"}) ? a_loop
                                                                                                             : "";
    if (!choice.empty()) {
      for (const ValueFlow::Id input : inputs) flow_.note_steering(input, choice);
    }
    if (node.op == "Cast" && !outputs.empty()) flow_.note_type(outputs[0], dtype_from_onnx(node.integer("to", 0)));
  }

  const OnnxGraph& graph_;
  ValueFlow flow_;
  std::map<std::pair<Name, Name>, ValueFlow::Id> ids_;
};

}  // namespace

void describe_flow(const OnnxGraph& graph, Entry& entry) { FlowBuilder(graph).describe(entry); }

}  // namespace inferometer
