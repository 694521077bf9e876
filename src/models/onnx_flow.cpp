#include <algorithm>

#include "core/dtype.hpp"
#include "core/text.hpp"
#include "models/onnx_graph.hpp"
#include "models/value_flow.hpp"

namespace inferometer {
namespace {

using Name = std::string_view;
using Ids = std::vector<ValueFlow::Id>;
using Use = ValueFlow::Use;

/// Each call of a function has names of its own, since one may be on sizes and another on data.
using Scope = std::size_t;
constexpr Scope main_scope = 0;
/// Functions that each call the next twice would take for ever.
constexpr std::size_t most_called_tensors = 200'000;

Use use_of(Name op) {
  if (is_one_of(op, {"Shape", "Size", "SequenceLength", "EyeLike", "RandomNormalLike", "RandomUniformLike"})) {
    return Use::sizes;
  }
  if (is_one_of(op, {"ConstantOfShape", "NonMaxSuppression", "NonZero", "Range", "Unique"})) return Use::all_as_sizes;
  if (is_one_of(op, {"Compress", "Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "SplitToSequence", "Tile",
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
    add_nodes(graph.nodes, main_scope, 0);
    for (const auto& [name, constant] : graph.constants) flow_.note_type(id_of(name, main_scope), constant.dtype);
  }

  void describe(Entry& entry) {
    const auto ids_of_tensors = [&](const std::vector<TensorInfo>& tensors) {
      Ids ids;
      for (const TensorInfo& tensor : tensors) ids.push_back(id_of(tensor.name, main_scope));
      return ids;
    };
    const Ids inputs = ids_of_tensors(entry.inputs);
    const Ids outputs = ids_of_tensors(entry.outputs);
    flow_.trace();
    flow_.describe(entry, inputs, outputs);
  }

 private:
  /// An empty name is an operand that is left out.
  ValueFlow::Id id_of(Name name, Scope scope) {
    if (name.empty()) return flow_.add_tensor();
    const auto [place, is_new] = ids_.try_emplace({scope, name});
    if (is_new) place->second = flow_.add_tensor();
    return place->second;
  }

  Ids ids_of(std::span<const Name> names, Scope scope) {
    if (scope != main_scope) called_tensors_ += names.size();
    Ids ids;
    for (const Name name : names) ids.push_back(id_of(name, scope));
    return ids;
  }

  /// The two branches of an If may use one name for different values, so each definition has a tensor of its own.
  Ids define(std::span<const Name> names, Scope scope) {
    for (const Name name : names) {
      Ids& earlier = definitions_[{scope, name}];
      if (!earlier.empty() && !name.empty()) ids_[{scope, name}] = flow_.add_tensor();
      earlier.push_back(id_of(name, scope));
    }
    return ids_of(names, scope);
  }

  /// A body's output stands for every definition of its name, since the graph does not keep the bodies apart.
  Ids outputs_of(const OnnxBody& body, Scope scope) {
    Ids ids;
    for (const Name name : body.outputs) {
      const ValueFlow::Id joined = ids.emplace_back(flow_.add_tensor());
      flow_.pass(id_of(name, scope), joined);
      Ids& definitions = definitions_[{scope, name}];
      for (const ValueFlow::Id each : definitions) flow_.pass(each, joined);
      definitions = {joined};
    }
    return ids;
  }

  void add_nodes(std::span<const OnnxNode> nodes, Scope scope, int depth) {
    for (const OnnxNode& node : nodes) {
      const Ids inputs = ids_of(node.inputs, scope);
      const Ids outputs = define(node.outputs, scope);
      if (scope != main_scope) ++called_tensors_;
      const auto called = graph_.functions.find(node.op);
      if (called != graph_.functions.end() && depth < onnx_max_depth && called_tensors_ < most_called_tensors) {
        const OnnxFunction& function = called->second;
        const Scope inside = ++last_scope_;
        flow_.pass(inputs, ids_of(function.ends.inputs, inside));
        add_nodes(function.nodes, inside, depth + 1);
        flow_.pass(ids_of(function.ends.outputs, inside), outputs);
      } else if (node.op == "Loop" && node.bodies.size() == 1) {
        add_loop(inputs, ids_of(node.bodies[0].inputs, scope), outputs_of(node.bodies[0], scope), outputs);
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

  void add_operator(const OnnxNode& node, const Ids& inputs, const Ids& outputs, Scope scope) {
    flow_.connect(inputs, outputs, use_of(node.op));
    for (const OnnxBody& body : node.bodies) {
      flow_.connect(inputs, ids_of(body.inputs, scope));
      flow_.pass(outputs_of(body, scope), outputs);
    }
    // ONNX Runtime's own operators for generating text loop until an end token.
    const Name choice = node.op == "If"                  ? a_branch
                        : node.op == "NonMaxSuppression" ? a_suppression
                        : is_one_of(node.op, {"BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"}) ? a_loop
                                                                                                              : "";
    if (!choice.empty()) {
      for (const ValueFlow::Id input : inputs) flow_.note_steering(input, choice);
    }
    if (node.op == "Cast" && !outputs.empty()) flow_.note_type(outputs[0], dtype_from_onnx(node.integer("to", 0)));
  }

  const OnnxGraph& graph_;
  ValueFlow flow_;
  Scope last_scope_ = main_scope;
  std::size_t called_tensors_ = 0;
  std::map<std::pair<Scope, Name>, ValueFlow::Id> ids_;
  std::map<std::pair<Scope, Name>, Ids> definitions_;
};

}  // namespace

void describe_flow(const OnnxGraph& graph, Entry& entry) { FlowBuilder(graph).describe(entry); }

}  // namespace inferometer
