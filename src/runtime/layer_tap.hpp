#pragma once

#include "core/files.hpp"
#include "models/layers/layer.hpp"

namespace inferometer {

/// Asks for a model's inner tensors. Such a session is never timed.
struct LayerRequest {
  fs::path folder;                   ///< For the session's own files. Later sessions of that model get the same one.
  bool lists = false;                ///< The session is to list its layers, and keeps none.
  std::vector<std::string> wanted;   ///< By their names in that list.
  std::vector<std::string> unfused;  ///< Those that other batches show. Computed as there, they round as there.
};

/// Gives what a LayerRequest asked for, of the last run.
class LayerTap {
 public:
  virtual ~LayerTap() = default;

  virtual std::vector<Layer> list_layers() = 0;
  /// Nothing if the run did not compute it, or the runtime does not show it.
  virtual std::optional<Tensor> read_layer(const std::string& name) = 0;
};

}  // namespace inferometer
