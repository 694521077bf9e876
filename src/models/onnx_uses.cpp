#include <algorithm>
#include <cmath>

#include "models/onnx_graph.hpp"
#include "models/value_flow.hpp"

namespace inferometer {
namespace {

using Name = std::string_view;

/// A damaged file may hold a cycle.
constexpr int most_steps_back = 16;

class UseFinder {
 public:
  UseFinder(const OnnxGraph& graph, Entry& entry) : graph_(graph), entry_(entry) {
    for (const TensorInfo& input : entry.inputs) inputs_[input.name] = &input;
    for (const OnnxNode& node : graph.nodes) makers_[node.output(0)] = &node;
    inputs_.erase("");
    makers_.erase("");
  }

  void note(const OnnxNode& node) {
    if (node.op == "If") note_branch(node);
    if (node.op == "Conv" || node.op == "MatMul") note_weights(node);
    if (node.op == "LSTM" || node.op == "GRU" || node.op == "RNN") note_recurrence(node);
    if (node.op == "Slice") note_slice(node);
  }

 private:
  /// The value that this one is made from by these operators alone.
  Name origin_of(Name name, std::initializer_list<Name> through) const {
    for (int step = 0; step < most_steps_back; ++step) {
      const auto maker = makers_.find(name);
      if (maker == makers_.end() || std::ranges::count(through, maker->second->op) == 0) break;
      name = maker->second->input(0);
    }
    return name;
  }

  /// The same numbers, in any type and shape.
  Name numbers_behind(Name name) const {
    return origin_of(name, {"Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze"});
  }

  const TensorInfo* input_named(Name name) const {
    const auto found = inputs_.find(name);
    return found != inputs_.end() ? found->second : nullptr;
  }

  /// The input that this value is, with its axes unchanged.
  const TensorInfo* input_behind(Name name) const { return input_named(origin_of(name, {"Cast", "Identity"})); }

  void note_branch(const OnnxNode& branch) {
    const auto test = makers_.find(origin_of(branch.input(0), {"Cast", "Identity", "Not", "Reshape", "Squeeze"}));
    if (test == makers_.end() || test->second->op != "Equal") return;
    for (const std::size_t side : {0, 1}) {
      const TensorInfo* input = input_named(numbers_behind(test->second->input(side)));
      const auto constant = graph_.values_of(numbers_behind(test->second->input(1 - side)));
      if (input != nullptr && constant.size() == 1 && std::abs(constant[0]) < 0x1p53) {
        note_choice(entry_, *input, std::llround(constant[0]));
      }
    }
  }

  void note_weights(const OnnxNode& node) {
    const TensorInfo* input = input_behind(node.input(0));
    const auto weights = graph_.constants.find(node.input(1));
    if (input == nullptr || input->shape.size() < 2 || weights == graph_.constants.end()) return;
    const Shape& shape = weights->second.shape;
    if (node.op == "MatMul" && shape.size() == 2)
      entry_.sizes.required[{input->name, input->shape.size() - 1}] = shape[0];
    if (node.op != "Conv" || shape.size() != input->shape.size()) return;
    const std::int64_t groups = node.integer("group", 1);
    if (groups >= 1 && groups <= INT32_MAX && shape[1] <= INT32_MAX) {
      entry_.sizes.required[{input->name, 1}] = shape[1] * groups;
    }
  }

  void note_recurrence(const OnnxNode& node) {
    const TensorInfo* input = input_behind(node.input(0));
    if (input == nullptr || input->shape.size() != 3) return;
    const std::size_t time = node.integer("layout", 0) == 0 ? 0 : 1;
    entry_.sizes.meanings[{input->name, time}] = "sequence";
    entry_.sizes.meanings[{input->name, 1 - time}] = "batch";
    if (const TensorInfo* lengths = input_named(numbers_behind(node.input(4)))) {
      entry_.sizes.lengths[lengths->name] = {input->name, time};
    }
  }

  void note_slice(const OnnxNode& node) {
    const TensorInfo* input = input_behind(node.input(0));
    const TensorInfo* end = input_named(numbers_behind(node.input(2)));
    const auto axes = graph_.values_of(node.input(3));
    if (input == nullptr || end == nullptr || axes.size() != 1) return;
    const auto rank = static_cast<double>(input->shape.size());
    const double axis = axes[0] < 0 ? axes[0] + rank : axes[0];
    if (axis >= 0 && axis < rank) entry_.sizes.lengths[end->name] = {input->name, static_cast<std::size_t>(axis)};
  }

  const OnnxGraph& graph_;
  Entry& entry_;
  std::map<Name, const TensorInfo*> inputs_;
  std::map<Name, const OnnxNode*> makers_;
};

}  // namespace

void find_input_uses(const OnnxGraph& graph, Entry& entry) {
  UseFinder finder(graph, entry);
  for (const OnnxNode& node : graph.nodes) finder.note(node);
}

}  // namespace inferometer
