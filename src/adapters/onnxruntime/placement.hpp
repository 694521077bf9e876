#pragma once

#include <optional>
#include <vector>

#include "adapters/onnxruntime/api.hpp"

namespace inferometer::ort {

/// Where the nodes went when the graph was shared out, which is before the later fusions.
struct Placement {
  int on_cpu = 0;
  int on_device = 0;
  int kernels = 0;      ///< Those on the device that do more than give a tensor another shape.
  int in_tensorrt = 0;  ///< Of those on the device.
};

/// Makes a session record its placement.
void record_placement(const Api& api, OrtSessionOptions* options);
/// Releases before 1.24 cannot tell, nor can any for an .ort file.
std::optional<Placement> read_placement(const Api& api, const OrtSession* session);

/// Whether each of the session's inputs is read in the device's memory, or each output written there. Releases before
/// 1.23 cannot tell, and give none.
std::vector<bool> inputs_on_device(const Api& api, const OrtSession* session);
std::vector<bool> outputs_on_device(const Api& api, const OrtSession* session);

}  // namespace inferometer::ort
