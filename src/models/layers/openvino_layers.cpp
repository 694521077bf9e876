// A copy of an IR is its XML with a Result and an edge added for each layer. The weights stay where they are.

#include <algorithm>
#include <queue>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "models/layers/rewriter.hpp"
#include "models/openvino_graph.hpp"

namespace inferometer {
namespace {

using IrPort = IrGraph::Port;

std::string_view type_of(const XmlElement& layer) { return layer.attribute("type"); }
std::string key_of(const IrPort& port) {
  return format("{}:{}", port.layer->attribute("id"), port.port->attribute("id"));
}

bool holds_reals(const IrPort& port) {
  const auto dtype = find_ir_dtype(port.port->attribute("precision"));
  return dtype && traits(*dtype).kind == DTypeKind::floating;
}

/// What is added to the XML.
class IrAdditions {
 public:
  explicit IrAdditions(std::int64_t first_id) : next_id_(first_id) {}

  void add_result(std::string_view layer, std::string_view port) {
    const std::int64_t id = connect(layer, port);
    layers += format(R"(<layer id="{0}" name="inferometer.{0}" type="Result" version="opset1" )"
                     R"(output_names="inferometer.{0}"><input><port id="0"/></input></layer>)",
                     id);
  }

  void add_shape_result(std::string_view layer, std::string_view port) {
    const std::int64_t id = connect(layer, port);
    layers +=
        format(R"(<layer id="{0}" name="inferometer.{0}" type="ShapeOf" version="opset3"><data output_type="i64"/>)"
               R"(<input><port id="0"/></input><output><port id="1" precision="I64"><dim>-1</dim></port></output>)"
               R"(</layer>)",
               id);
    add_result(std::to_string(id), "1");
  }

  std::string layers;
  std::string edges;

 private:
  std::int64_t connect(std::string_view layer, std::string_view port) {
    edges += format(R"(<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="0"/>)", layer, port, next_id_);
    return next_id_++;
  }

  std::int64_t next_id_;
};

class IrRewriter final : public LayerRewriter {
 public:
  IrRewriter(const Model& model, const Entry& entry)
      : model_(model), file_(model.file()), net_(parse_xml(as_text(file_.bytes()))), graph_(net_) {
    for (const XmlElement* layer : graph_.layers()) {
      unused_id_ = std::max(unused_id_, ir_number(*layer, "id") + 1);
      for (const IrPort& source : operands_of(*layer)) readers_[source.port].push_back(layer);
      if (type_of(*layer) == "Result") results_.emplace(graph_.source(*layer, 0).port, result_count_++);
    }
    for (const XmlElement* layer : in_running_order()) {
      for (const XmlElement& port : layer->child("output").children) {
        if (readers_.contains(&port)) add({layer, &port});
        if (results_.contains(&port)) list_.add_output(key_of({layer, &port}), entry.outputs.at(results_[&port]).name);
      }
    }
    layers_ = std::move(list_.layers());
  }

  const std::vector<Layer>& layers() const override { return layers_; }

  ExposedModel expose(std::span<const std::size_t> wanted, const fs::path& folder) const override {
    IrAdditions additions(unused_id_);
    std::vector<std::size_t> positions;
    std::size_t added = 0;
    for (const std::size_t layer : wanted) {
      const IrPort& port = ports_[layer];
      const auto result = results_.find(port.port);
      positions.push_back(result != results_.end() ? result->second : result_count_ + added++);
      if (result == results_.end()) additions.add_result(port.layer->attribute("id"), port.port->attribute("id"));
    }
    return write(additions, positions, folder);
  }

  std::optional<ExposedModel> expose_shapes(const fs::path& folder) const override {
    IrAdditions additions(unused_id_);
    std::vector<std::size_t> positions;
    for (const IrPort& port : ports_) {
      positions.push_back(result_count_ + positions.size());
      additions.add_shape_result(port.layer->attribute("id"), port.port->attribute("id"));
    }
    return write(additions, positions, folder);
  }

 private:
  std::vector<IrPort> operands_of(const XmlElement& layer) const {
    std::vector<IrPort> operands(layer.child("input").children.size());
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = graph_.source(layer, i);
    return operands;
  }

  /// The file's order, as far as the edges allow it.
  std::vector<const XmlElement*> in_running_order() const {
    std::map<const XmlElement*, std::size_t> waits_for;
    std::priority_queue<const XmlElement*, std::vector<const XmlElement*>, std::greater<>> ready;
    for (const XmlElement* layer : graph_.layers()) {
      waits_for[layer] = operands_of(*layer).size();
      if (waits_for[layer] == 0) ready.push(layer);
    }
    std::vector<const XmlElement*> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const XmlElement& port : order.back()->child("output").children) {
        if (!readers_.contains(&port)) continue;
        for (const XmlElement* reader : readers_.at(&port)) {
          if (--waits_for[reader] == 0) ready.push(reader);
        }
      }
    }
    return order;
  }

  void add(const IrPort& port) {
    const std::string_view type = type_of(*port.layer);
    const std::string key = key_of(port);
    if (type == "Parameter" || type == "ReadValue") return list_.add_input(key);
    if (type == "ShapeOf") return list_.add_shape(key);
    std::vector<std::string> operands;
    for (const IrPort& source : operands_of(*port.layer)) operands.push_back(key_of(source));
    if (type == "FakeQuantize" || absorbed_.contains(port.port) || !find_ir_dtype(port.port->attribute("precision"))) {
      return list_.pass_through(key, operands);
    }

    Layer layer{.op = std::string(type), .aliases = split_ir_names(port.port->attribute("names"))};
    const std::string own(port.layer->attribute("name"));
    layer.name = layer.aliases.empty() || std::ranges::count(layer.aliases, own) != 0 ? own : layer.aliases.front();
    const IrPort held = follow_quantising(port, layer.aliases);
    if (list_.add(key, operands, std::move(layer), holds_reals(port))) ports_.push_back(held);
  }

  /// The model goes on with what comes out of a FakeQuantize, or out of the dequantising that follows one.
  IrPort follow_quantising(IrPort port, std::vector<std::string>& aliases) {
    const auto advance_to = [&](std::string_view type) {
      const auto readers = readers_.find(port.port);
      if (readers == readers_.end() || readers->second.size() != 1) return false;
      const XmlElement* reader = readers->second[0];
      if (type_of(*reader) != type || graph_.source(*reader, 0).port != port.port) return false;
      port = {reader, &reader->child("output").child("port")};
      for (std::string& name : split_ir_names(port.port->attribute("names"))) aliases.push_back(std::move(name));
      absorbed_.insert(port.port);
      return true;
    };
    if (!advance_to("FakeQuantize") || !advance_to("Convert") || holds_reals(port)) return port;
    for (const std::string_view type : {"Convert", "Subtract", "Multiply"}) advance_to(type);
    return port;
  }

  ExposedModel write(const IrAdditions& additions, std::span<const std::size_t> positions,
                     const fs::path& folder) const {
    // Those of the bodies of loops close before these.
    const std::string_view text = as_text(file_.bytes());
    const std::size_t layers_end = text.rfind("</layers>");
    const std::size_t edges_end = text.rfind("</edges>");
    if (edges_end == std::string_view::npos || layers_end > edges_end) {
      fail(ErrorKind::file, "expected the IR's <layers> and then its <edges>. Save it again with OpenVINO");
    }
    const fs::path path =
        write_copy(folder / "model.xml", {as_bytes(text.substr(0, layers_end)), as_bytes(additions.layers),
                                          as_bytes(text.substr(layers_end, edges_end - layers_end)),
                                          as_bytes(additions.edges), as_bytes(text.substr(edges_end))});
    const Parts parts = model_.has_file("weights") ? Parts{{"weights", model_.file("weights")}} : Parts{};
    ExposedModel copy{.model = read_model(path, parts)};
    name_outputs(copy, positions, result_count_);
    return copy;
  }

  const Model& model_;
  MappedFile file_;
  XmlElement net_;
  IrGraph graph_;
  std::int64_t unused_id_ = 0;
  std::map<const XmlElement*, std::vector<const XmlElement*>> readers_;  ///< By output port.
  std::map<const XmlElement*, std::size_t> results_;                     ///< Likewise, their positions.
  std::size_t result_count_ = 0;
  std::set<const XmlElement*> absorbed_;  ///< The ports whose values are those of an earlier layer.
  LayerList list_;
  std::vector<Layer> layers_;
  std::vector<IrPort> ports_;  ///< By layer.
};

}  // namespace

std::unique_ptr<LayerRewriter> open_ir_rewriter(const Model& model, const Entry& entry) {
  return std::make_unique<IrRewriter>(model, entry);
}

}  // namespace inferometer
