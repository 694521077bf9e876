#include "adapters/onnxruntime/placement.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace inferometer::ort {
namespace {

constexpr std::uint32_t tells_memory_since = 23;
constexpr std::uint32_t tells_placement_since = 24;

constexpr std::array<std::string_view, 9> without_kernels{"Flatten", "If",   "Loop",    "Reshape",  "Scan",
                                                          "Shape",   "Size", "Squeeze", "Unsqueeze"};

template <class Count, class List>
std::vector<bool> which_are_on_device(const Api& api, const OrtSession* session, Count count, List list) {
  std::vector<const OrtMemoryInfo*> places(api.get<std::size_t>(count, session));
  if (!places.empty()) api.check(list(session, places.data(), places.size()));
  std::vector<bool> on_device;
  for (const OrtMemoryInfo* place : places) {
    OrtMemoryInfoDeviceType type = OrtMemoryInfoDeviceType_CPU;
    if (place != nullptr) api->MemoryInfoGetDeviceType(place, &type);
    on_device.push_back(type == OrtMemoryInfoDeviceType_GPU &&
                        api->MemoryInfoGetDeviceMemType(place) == OrtDeviceMemoryType_DEFAULT);
  }
  return on_device;
}

}  // namespace

void record_placement(const Api& api, OrtSessionOptions* options) {
  api.check(api->AddSessionConfigEntry(options, "session.record_ep_graph_assignment_info", "1"));
}

std::optional<Placement> read_placement(const Api& api, const OrtSession* session) {
  if (!api.has_version(tells_placement_since)) return std::nullopt;
  const OrtEpAssignedSubgraph* const* parts = nullptr;
  const auto part_count = api.get<std::size_t>(api->Session_GetEpGraphAssignmentInfo, session, &parts);
  if (part_count == 0) return std::nullopt;
  Placement placement;
  for (const OrtEpAssignedSubgraph* part : std::span(parts, part_count)) {
    const std::string_view provider = api.get<const char*>(api->EpAssignedSubgraph_GetEpName, part);
    const OrtEpAssignedNode* const* nodes = nullptr;
    const auto count = api.get<std::size_t>(api->EpAssignedSubgraph_GetNodes, part, &nodes);
    for (const OrtEpAssignedNode* node : std::span(nodes, count)) {
      if (provider == "CPUExecutionProvider") {
        ++placement.on_cpu;
        continue;
      }
      const std::string_view type = api.get<const char*>(api->EpAssignedNode_GetOperatorType, node);
      ++placement.on_device;
      if (std::ranges::count(without_kernels, type) == 0) ++placement.kernels;
      if (provider == "TensorrtExecutionProvider") ++placement.in_tensorrt;
    }
  }
  return placement;
}

std::vector<bool> inputs_on_device(const Api& api, const OrtSession* session) {
  if (!api.has_version(tells_memory_since)) return {};
  return which_are_on_device(api, session, api->SessionGetInputCount, api->SessionGetMemoryInfoForInputs);
}

std::vector<bool> outputs_on_device(const Api& api, const OrtSession* session) {
  if (!api.has_version(tells_memory_since)) return {};
  return which_are_on_device(api, session, api->SessionGetOutputCount, api->SessionGetMemoryInfoForOutputs);
}

}  // namespace inferometer::ort
