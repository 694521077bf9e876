#include <set>

#include "core/errors.hpp"
#include "models/tflite/graph.hpp"

namespace inferometer::tflite {
namespace {

/// The graphs that every run of this one can reach. Those behind a CALL_ONCE run only in the first.
std::set<std::size_t> graphs_of_a_run(const File& file, std::size_t graph) {
  std::set<std::size_t> seen{graph};
  for (std::vector<std::size_t> pending{graph}; !pending.empty();) {
    const Graph& next = file.graphs[pending.back()];
    pending.pop_back();
    for (const Operator& op : next.operators) {
      for (const std::size_t called : op.subgraphs) {
        if (op.code != Op::call_once && seen.insert(called).second) pending.push_back(called);
      }
    }
  }
  return seen;
}

}  // namespace

// A variable with no initialiser cannot be read until the run itself has assigned it, so it carries nothing over.
std::vector<std::size_t> state_initialisers(const File& file, std::size_t graph) {
  std::set<std::size_t> initialisers;
  bool assigns = false;
  for (const std::size_t reached : graphs_of_a_run(file, graph)) {
    for (const Operator& op : file.graphs[reached].operators) {
      assigns |= op.code == Op::assign_variable;
      if (op.code == Op::call_once) initialisers.insert(op.subgraphs.begin(), op.subgraphs.end());
    }
  }
  return assigns ? std::vector(initialisers.begin(), initialisers.end()) : std::vector<std::size_t>{};
}

std::vector<TensorPlace> variable_tensors(const File& file, std::size_t graph) {
  std::vector<TensorPlace> places;
  for (const std::size_t reached : graphs_of_a_run(file, graph)) {
    const std::vector<GraphTensor>& tensors = file.graphs[reached].tensors;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].is_variable) places.push_back({reached, i});
    }
  }
  return places;
}

void refuse_variable_tensors(const File& file, std::string_view runtime) {
  for (const Graph& graph : file.graphs) {
    const auto variable = std::ranges::find_if(graph.tensors, &GraphTensor::is_variable);
    if (variable == graph.tensors.end()) continue;
    fail(ErrorKind::file, "'{}' is a variable tensor, as in a fused LSTM or RNN, and {} does not run those. {}",
         variable->name, runtime,
         file.is_circle ? "Run the .tflite file that it was made from, with --runtime tflite" : "Use --runtime tflite");
  }
}

}  // namespace inferometer::tflite
