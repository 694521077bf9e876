#include <set>

#include "core/errors.hpp"
#include "models/tflite/graph.hpp"

namespace inferometer::tflite {
namespace {

/// The operators that every run of the graph can reach. Those behind a CALL_ONCE run only in the first.
std::vector<const Operator*> operators_of_a_run(const File& file, std::size_t graph) {
  std::vector<const Operator*> operators;
  std::set<std::size_t> seen{graph};
  for (std::vector<std::size_t> pending{graph}; !pending.empty();) {
    const Graph& next = file.graphs[pending.back()];
    pending.pop_back();
    for (const Operator& op : next.operators) {
      operators.push_back(&op);
      for (const std::size_t called : op.subgraphs) {
        if (op.code != Op::call_once && seen.insert(called).second) pending.push_back(called);
      }
    }
  }
  return operators;
}

}  // namespace

// A variable with no initialiser cannot be read until the run itself has assigned it, so it carries nothing over.
std::vector<std::size_t> state_initialisers(const File& file, std::size_t graph) {
  std::set<std::size_t> initialisers;
  bool assigns = false;
  for (const Operator* op : operators_of_a_run(file, graph)) {
    assigns |= op->code == Op::assign_variable;
    if (op->code == Op::call_once) initialisers.insert(op->subgraphs.begin(), op->subgraphs.end());
  }
  return assigns ? std::vector(initialisers.begin(), initialisers.end()) : std::vector<std::size_t>{};
}

void refuse_variable_tensors(const File& file) {
  for (const Graph& graph : file.graphs) {
    const auto variable = std::ranges::find_if(graph.tensors, &GraphTensor::is_variable);
    if (variable == graph.tensors.end()) continue;
    fail(ErrorKind::file,
         "'{}' is a variable tensor, as in a fused LSTM or RNN, and no runtime here runs those from a known state. "
         "Convert the model with that layer unrolled, or with its state as inputs and outputs",
         variable->name);
  }
}

}  // namespace inferometer::tflite
