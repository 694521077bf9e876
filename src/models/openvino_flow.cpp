#include "models/openvino_flow.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "models/value_flow.hpp"

namespace inferometer {
namespace {

using Name = std::string_view;
using Ids = std::vector<ValueFlow::Id>;
using Use = ValueFlow::Use;

Use use_by_layer(Name type) {
  if (type == "ShapeOf") return Use::sizes;
  if (is_one_of(type, {"NonMaxSuppression", "NonZero", "Range", "Unique"})) return Use::all_as_sizes;
  if (is_one_of(type, {"Broadcast", "Interpolate", "Pad", "Reshape", "Slice", "StridedSlice", "Tile", "TopK",
                       "VariadicSplit"})) {
    return Use::first_as_data;
  }
  return Use::values;
}

bool suppresses(Name type) {
  return is_one_of(type, {"DetectionOutput", "ExperimentalDetectronDetectionOutput", "GenerateProposals", "MatrixNms",
                          "MulticlassNms", "NMSRotated", "NonMaxSuppression", "Proposal"});
}

class IrFlowBuilder {
 public:
  /// A graph's Parameter and Result layers.
  struct Ends {
    Ids inputs;
    Ids outputs;
    std::map<Name, ValueFlow::Id> by_layer_id;
  };

  ValueFlow flow;
  bool reads_state = false;
  bool state_grows = false;

  Ends add_graph(const IrGraph& graph) {
    Ends ends;
    for (const XmlElement* layer : graph.layers()) {
      Ids inputs;
      const std::vector<XmlElement>& ports = layer->child("input").children;
      for (std::size_t i = 0; i < ports.size() && ports[i].name == "port"; ++i) {
        inputs.push_back(id_of(*graph.source(*layer, i).port));
      }
      Ids outputs;
      for (const XmlElement& port : layer->child("output").children) {
        flow.note_type(outputs.emplace_back(id_of(port)), find_ir_dtype(port.attribute("precision")));
      }
      add_layer(*layer, inputs, outputs);
      const Name type = layer->attribute("type");
      if (type != "Parameter" && type != "Result") continue;
      const Ids& own = type == "Parameter" ? outputs : inputs;
      const ValueFlow::Id end = own.empty() ? flow.add_tensor() : own[0];
      (type == "Parameter" ? ends.inputs : ends.outputs).push_back(end);
      ends.by_layer_id[layer->attribute("id")] = end;
    }
    return ends;
  }

 private:
  ValueFlow::Id id_of(const XmlElement& output_port) {
    const auto [place, is_new] = ids_.try_emplace(&output_port);
    if (is_new) place->second = flow.add_tensor();
    return place->second;
  }

  void add_layer(const XmlElement& layer, const Ids& inputs, const Ids& outputs) {
    const Name type = layer.attribute("type");
    flow.connect(inputs, outputs, use_by_layer(type));
    if (type == "ReadValue") {
      reads_state = true;
      // One open size is the batch.
      state_grows |= std::ranges::count(ir_port_shape(layer.child("output").child("port")), open_size) > 1;
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (type == "If" && i == 0) flow.note_steering(inputs[i], a_branch);
      if (type == "Loop" && i < 2) flow.note_steering(inputs[i], a_loop);  // the count and the first condition
      if (suppresses(type)) flow.note_steering(inputs[i], a_suppression);
    }
    for (const std::string prefix : {"", "then_", "else_"}) {
      const XmlElement& body = layer.child(prefix + "body");
      if (!body.children.empty())
        add_body(layer, add_graph(IrGraph(body)), layer.child(prefix + "port_map"), inputs, outputs);
    }
  }

  void add_body(const XmlElement& layer, const Ends& body, const XmlElement& port_map, const Ids& inputs,
                const Ids& outputs) {
    const auto inner = [&](const XmlElement& element, Name attribute) {
      const auto found = body.by_layer_id.find(element.attribute(attribute));
      return found != body.by_layer_id.end() ? found->second : flow.add_tensor();
    };
    std::map<Name, ValueFlow::Id> by_port_id;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      by_port_id[layer.child("input").children[i].attribute("id")] = inputs[i];
    for (const XmlElement& each : port_map.children) {
      const auto outer = by_port_id.find(each.attribute("external_port_id"));
      if (each.name == "input" && outer != by_port_id.end()) flow.pass(outer->second, inner(each, "internal_layer_id"));
      if (each.attribute("purpose") == "execution_condition")
        flow.note_steering(inner(each, "internal_layer_id"), a_loop);
    }
    for (const XmlElement& edge : layer.child("back_edges").children) {
      flow.pass(inner(edge, "from-layer"), inner(edge, "to-layer"));
    }
    flow.connect(body.outputs, outputs);
  }

  std::map<const XmlElement*, ValueFlow::Id> ids_;
};

}  // namespace

void describe_flow(const IrGraph& graph, Entry& entry) {
  IrFlowBuilder builder;
  const IrFlowBuilder::Ends ends = builder.add_graph(graph);
  entry.keeps_state = builder.reads_state;
  entry.state_grows = builder.state_grows;
  builder.flow.trace();
  builder.flow.describe(entry, ends.inputs, ends.outputs);
}

}  // namespace inferometer
