#include "adapters/tvm_graph/devices.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "core/errors.hpp"

namespace inferometer::tvm_graph {
namespace {

/// False only if OpenCL can be asked, and has no GPU.
bool may_have_opencl_gpu() {
  constexpr std::uint64_t gpu_type = 1 << 2;
  int (*get_platforms)(std::uint32_t, void**, std::uint32_t*) =
      SharedLibrary::Symbol{dlsym(RTLD_DEFAULT, "clGetPlatformIDs")};
  int (*get_devices)(void*, std::uint64_t, std::uint32_t, void**, std::uint32_t*) =
      SharedLibrary::Symbol{dlsym(RTLD_DEFAULT, "clGetDeviceIDs")};
  std::array<void*, 32> platforms{};
  if (!get_platforms || !get_devices || get_platforms(platforms.size(), platforms.data(), nullptr) != 0) return true;
  return std::ranges::any_of(platforms, [&](void* platform) {
    std::uint32_t count = 0;
    return platform != nullptr && get_devices(platform, gpu_type, 0, nullptr, &count) == 0 && count > 0;
  });
}

}  // namespace

bool open_back_end(const Api& api, const std::string& kind) {
  // CUDA was "gpu" until TVM 0.8.
  const bool built_in = api.find_global("device_api." + kind) || (kind == "cuda" && api.find_global("device_api.gpu"));
  return built_in || tvm::open_add_on(api.library(), kind);
}

Value device_attribute(const Api& api, dlpack::Device device, tvm::DeviceAttribute attribute) {
  const char* name = api.find_global("runtime.GetDeviceAttr") ? "runtime.GetDeviceAttr" : "_GetDeviceAttr";
  return api.call_global(name, {device.type, device.id, attribute});
}

void open_device(const Api& api, dlpack::Device device, const Request& request, LoadLog& log) {
  const std::string& kind = request.device.kind;
  tvm::prepare_device(request.library, request.device);
  if (!open_back_end(api, kind)) tvm::refuse_absent_back_end(request);
  if (device_attribute(api, device, tvm::exists).slot.integer == 0) tvm::refuse_absent_device(request);
  api.call_global("__tvm_set_device", {device.type, device.id});
  // TVM turns to a CPU's driver when it finds no GPU.
  if (kind == "opencl" && !may_have_opencl_gpu()) {
    log.notice("opencl_on_cpu",
               format("OpenCL has no GPU here, so the model runs on '{}', whose driver chooses its own "
                      "threads. Install a GPU's OpenCL driver to time a GPU.",
                      device_attribute(api, device, tvm::device_name).text()));
  }
}

Accelerator describe_accelerator(const Api& api, dlpack::Device device, const TvmGraph& graph) {
  Accelerator accelerator;
  accelerator.name = device_attribute(api, device, tvm::device_name).text();
  accelerator.driver = device_attribute(api, device, tvm::driver_version).text();
  const auto count_on = [&](std::int32_t type) {
    return static_cast<int>(std::ranges::count(graph.calls, type, &TvmGraph::Call::device_type));
  };
  // A graph that names no devices runs whole on the first one.
  accelerator.device_operators = count_on(graph.device_types.empty() ? 0 : device.type);
  accelerator.cpu_operators = count_on(dlpack::cpu);
  return accelerator;
}

}  // namespace inferometer::tvm_graph
