#include "adapters/litert/gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/errors.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer::litert {
namespace {

struct VulkanDevice {
  std::string name;
  std::string driver;
  bool emulated = false;
};

/// VkInstanceCreateInfo, asking for nothing.
struct InstanceRequest {
  int type = 1;
  std::array<void*, 7> unused{};
};

/// The start of VkPhysicalDeviceProperties, with room for the rest.
struct DeviceProperties {
  std::uint32_t api_version;
  std::uint32_t driver_version;
  std::uint32_t vendor;
  std::uint32_t model;
  int type;
  std::array<char, 256> name;
  std::array<std::uint64_t, 256> rest;
};

/// NVIDIA packs its version in its own way.
std::string driver_of(const DeviceProperties& device) {
  constexpr std::uint32_t nvidia = 0x10de;
  const std::uint32_t bits = device.driver_version;
  if (device.vendor == nvidia) return format("{}.{}.{:02}", bits >> 22U, (bits >> 14U) & 0xffU, (bits >> 6U) & 0xffU);
  return format("{}.{}.{}", bits >> 22U, (bits >> 12U) & 0x3ffU, bits & 0xfffU);
}

std::vector<VulkanDevice> vulkan_devices() {
  constexpr int cpu_type = 4;
  void* loader = dlopen("libvulkan.so.1", RTLD_LAZY);
  if (loader == nullptr) return {};
  const auto find = [&](const char* name) { return SharedLibrary::Symbol{dlsym(loader, name)}; };
  int (*create)(const InstanceRequest*, const void* allocator, void** instance) = find("vkCreateInstance");
  int (*list)(void* instance, std::uint32_t* count, void** devices) = find("vkEnumeratePhysicalDevices");
  void (*describe)(void* device, DeviceProperties*) = find("vkGetPhysicalDeviceProperties");
  void (*destroy)(void* instance, const void* allocator) = find("vkDestroyInstance");

  const InstanceRequest request;
  void* instance = nullptr;
  if (create(&request, nullptr, &instance) != 0) return {};
  std::array<void*, 16> handles{};
  std::uint32_t count = handles.size();
  if (list(instance, &count, handles.data()) < 0) count = 0;
  std::vector<VulkanDevice> devices;
  for (void* handle : std::span(handles).first(count)) {
    DeviceProperties properties{};
    describe(handle, &properties);
    devices.push_back({properties.name.data(), driver_of(properties), properties.type == cpu_type});
  }
  destroy(instance, nullptr);
  return devices;
}

bool has_accelerator(const fs::path& library) {
  return !find_files(fs::absolute(library).parent_path(), "libLiteRtWebGpuAccelerator.so").empty();
}

}  // namespace

bool has_gpu(const fs::path& library) { return has_accelerator(library) && !vulkan_devices().empty(); }

std::vector<Accelerator> require_gpus(const fs::path& library, LoadLog& log) {
  if (!has_accelerator(library)) {
    fail(ErrorKind::unavailable, "--device gpu needs libLiteRtWebGpuAccelerator.so beside {}. Use --device cpu",
         library.string());
  }
  const auto devices = vulkan_devices();
  if (devices.empty()) {
    fail(ErrorKind::unavailable,
         "--device gpu: LiteRT needs a Vulkan device, and there is none. Install libvulkan.so.1 and the GPU's Vulkan "
         "driver, or use --device cpu");
  }
  if (std::ranges::all_of(devices, &VulkanDevice::emulated)) {
    log.notice("emulated_gpu", format("The only Vulkan device, {}, is an emulator on the CPU, so the times say nothing "
                                      "of a real GPU. Install the GPU's Vulkan driver.",
                                      devices.front().name));
  }
  std::vector<Accelerator> gpus(devices.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    gpus[i].name = devices[i].name;
    gpus[i].driver = devices[i].driver;
  }
  return gpus;
}

Accelerator chosen_gpu(std::span<const Accelerator> gpus) {
  const auto differ = [](const Accelerator& a, const Accelerator& b) {
    return a.name != b.name || a.driver != b.driver;
  };
  return gpus.empty() || std::ranges::adjacent_find(gpus, differ) != gpus.end() ? Accelerator{} : gpus.front();
}

}  // namespace inferometer::litert
