#pragma once

#include "adapters/mindspore_lite/api.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::mindspore {

/// Takes layers from the tensors that the runtime shows after each node.
class LayerWatch final : public LayerTap {
 public:
  LayerWatch(const Api& api, const Request& request);

  void begin_run();
  void add_node(const Tensors& inputs, const Tensors& outputs, const NodeFacts& node);

  std::vector<Layer> list_layers() override { return list_.layers(); }
  std::optional<Tensor> read_layer(const std::string& name) override;

 private:
  std::string name_of(const TensorHandle& tensor) const;
  std::string key_of(const TensorHandle& operand);

  const Api& api_;
  std::set<std::string> wanted_;
  std::map<std::string, Quantization> scales_;
  LayerList list_;
  std::set<std::string> computed_;
  std::map<std::string, Tensor> kept_;
};

}  // namespace inferometer::mindspore
