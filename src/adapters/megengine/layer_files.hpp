#pragma once

#include "runtime/layer_tap.hpp"

namespace inferometer::megengine {

/// Takes layers from the runtime's binary dump, which has a file for each tensor of the last run.
class LayerFiles final : public LayerTap {
 public:
  explicit LayerFiles(const LayerRequest& request) : folder_(request.folder / "tensors") {}

  /// Empties the folder for a newly loaded network, whose tensors have other numbers, and returns it.
  const fs::path& start_again();

  std::vector<Layer> list_layers() override;
  std::optional<Tensor> read_layer(const std::string& name) override;

 private:
  fs::path folder_;
  std::map<std::string, fs::path> files_;  ///< By layer, once they have been listed.
};

}  // namespace inferometer::megengine
