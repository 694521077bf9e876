#pragma once

#include "adapters/megengine/api.hpp"
#include "adapters/megengine/layer_files.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::megengine {

/// Has the runtime write the files of `Instruments::dumps`, in its own formats. Folders must exist.
///
///   profile      a file: the last run's operator times, as JSON
///   io_text      a folder: every tensor of every run, in a file for each set of input shapes, numbered from 0
///   io_binary    a folder: every tensor of the last run, a file for each
///   model        a file: the graph after the global layout transform
///   engines      a file: TensorRT's engines, which the part of that name reads back
///   algorithms   a file: see TuningCache
class Dumps {
 public:
  /// Refuses instruments, the profiler included, that the request's settings rule out.
  Dumps(const Api& api, const Request& request);

  /// For each network, once it is loaded.
  void attach(NetworkHandle network);
  void after_first_run(NetworkHandle network) const;
  LayerTap* layers() { return layers_ ? &*layers_ : nullptr; }

 private:
  /// Null if it is not asked for.
  const char* path(const std::string& kind) const;

  const Api& api_;
  const Request& request_;
  std::optional<LayerFiles> layers_;
  int networks_ = 0;
};

}  // namespace inferometer::megengine
