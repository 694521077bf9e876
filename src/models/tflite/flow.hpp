#pragma once

#include "models/tflite/graph.hpp"
#include "models/value_flow.hpp"

namespace inferometer::tflite {

/// The ValueFlow of all a file's graphs, joined where one calls another.
class FileFlow {
 public:
  explicit FileFlow(const File& file);

  /// `entry` describes the graph at this position.
  void describe(Entry& entry, std::size_t graph) const;

 private:
  using Ids = std::vector<ValueFlow::Id>;

  struct GraphIds {
    Ids tensors;
    Ids inputs;
    Ids outputs;
  };

  Ids ids_of(std::span<const std::int32_t> tensors, const GraphIds& graph);
  void add_operator(const Operator& op, const Ids& inputs, const Ids& outputs, std::string_view custom_name);

  ValueFlow flow_;
  std::vector<GraphIds> graphs_;
};

}  // namespace inferometer::tflite
