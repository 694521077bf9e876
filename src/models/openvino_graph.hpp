#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "inferometer/tensor.hpp"
#include "models/xml.hpp"

namespace inferometer {

/// The layers and edges of an OpenVINO IR network, or of a loop's or branch's body. It points into the XML.
class IrGraph {
 public:
  struct Port {
    const XmlElement* layer;
    const XmlElement* port;
  };

  /// A file error unless the edges join ports that exist, and feed every input once.
  explicit IrGraph(const XmlElement& net);

  /// In the file's order.
  const std::vector<const XmlElement*>& layers() const { return layers_; }
  /// The output that feeds the layer's input at this position.
  const Port& source(const XmlElement& layer, std::size_t input) const;

 private:
  std::vector<const XmlElement*> layers_;
  std::map<const XmlElement*, Port> sources_;  ///< By input port.
};

/// "layer 4 'Plus30'", for messages.
std::string ir_layer_label(const XmlElement& layer);
/// An attribute that must be a whole number, and not negative.
std::int64_t ir_number(const XmlElement& element, std::string_view attribute);

/// A list of tensor names, in which a comma within a name has a backslash before it.
std::vector<std::string> split_ir_names(std::string_view list);
/// A `shape` attribute, such as "1,?,1..8". Nothing if the rank is open.
std::optional<Shape> parse_ir_shape(std::string_view text);
Shape ir_port_shape(const XmlElement& port);
/// From either spelling, "f32" or "FP32". Nothing for a type that we lack.
std::optional<DType> find_ir_dtype(std::string_view name);

}  // namespace inferometer
