#include "models/tflite/flow.hpp"

namespace inferometer::tflite {
namespace {

using Use = ValueFlow::Use;

Use use_of(Op code) {
  if (is_one_of(code, {Op::shape, Op::rank, Op::zeros_like})) return Use::sizes;
  if (is_one_of(code, {Op::where, Op::unique, Op::range, Op::fill})) return Use::all_as_sizes;
  if (is_one_of(code, {Op::reshape, Op::slice, Op::strided_slice, Op::tile, Op::broadcast_to, Op::top_k, Op::pad,
                       Op::pad_v2, Op::mirror_pad, Op::resize_bilinear, Op::resize_nearest})) {
    return Use::first_as_data;
  }
  return Use::values;
}

bool suppresses(Op code, std::string_view custom_name) {
  return is_one_of(code, {Op::non_max_suppression_v4, Op::non_max_suppression_v5}) ||
         custom_name == "TFLite_Detection_PostProcess";
}

}  // namespace

FileFlow::FileFlow(const File& file) {
  for (const Graph& graph : file.graphs) {
    GraphIds& ids = graphs_.emplace_back();
    for (const GraphTensor& tensor : graph.tensors) {
      flow_.note_type(ids.tensors.emplace_back(flow_.add_tensor()), tensor.dtype);
    }
    ids.inputs = ids_of(graph.inputs, ids);
    ids.outputs = ids_of(graph.outputs, ids);
  }
  for (std::size_t i = 0; i < graphs_.size(); ++i) {
    for (const Operator& op : file.graphs[i].operators) {
      add_operator(op, ids_of(op.inputs, graphs_[i]), ids_of(op.outputs, graphs_[i]), file.custom_names[op.kind]);
    }
  }
  flow_.trace();
}

void FileFlow::describe(Entry& entry, std::size_t graph) const {
  flow_.describe(entry, graphs_[graph].inputs, graphs_[graph].outputs);
}

FileFlow::Ids FileFlow::ids_of(std::span<const std::int32_t> tensors, const GraphIds& graph) {
  Ids ids;
  for (const std::int32_t each : tensors) ids.push_back(each == no_tensor ? flow_.add_tensor() : graph.tensors[each]);
  return ids;
}

void FileFlow::add_operator(const Operator& op, const Ids& inputs, const Ids& outputs, std::string_view custom_name) {
  if (is_one_of(op.code, {Op::loop, Op::stablehlo_while}) && op.subgraphs.size() == 2) {
    // The outputs stand for the carried values at any turn of the loop.
    const GraphIds& condition = graphs_[op.subgraphs[0]];
    const GraphIds& body = graphs_[op.subgraphs[1]];
    flow_.pass(inputs, outputs);
    flow_.pass(body.outputs, outputs);
    flow_.pass(outputs, condition.inputs);
    flow_.pass(outputs, body.inputs);
    if (!condition.outputs.empty()) flow_.note_steering(condition.outputs[0], a_loop);
    return;
  }
  std::span<const ValueFlow::Id> arguments = inputs;
  if (is_one_of(op.code, {Op::branch, Op::stablehlo_case}) && !inputs.empty()) {
    flow_.note_steering(inputs[0], a_branch);
    arguments = arguments.subspan(1);
  }
  flow_.connect(inputs, outputs, use_of(op.code));
  for (const std::size_t called : op.subgraphs) {
    flow_.pass(arguments, graphs_[called].inputs);
    flow_.pass(graphs_[called].outputs, outputs);
  }
  if (!suppresses(op.code, custom_name)) return;
  for (const ValueFlow::Id input : inputs) flow_.note_steering(input, a_suppression);
}

}  // namespace inferometer::tflite
