#pragma once

#include "adapters/tvm_graph/api.hpp"
#include "models/tvm_graph_json.hpp"

namespace inferometer::tvm_graph {

/// Opens the add-on for this kind of device unless its back end is built in, and says whether there is one now.
bool open_back_end(const Api& api, const std::string& kind);
Value device_attribute(const Api& api, dlpack::Device device, tvm::DeviceAttribute attribute);

/// Starts the device and makes it this thread's current one, or throws `unavailable`.
void open_device(const Api& api, dlpack::Device device, const Request& request, LoadLog& log);
/// The device is open.
Accelerator describe_accelerator(const Api& api, dlpack::Device device, const TvmGraph& graph);

}  // namespace inferometer::tvm_graph
