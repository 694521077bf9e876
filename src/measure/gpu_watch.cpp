#include "measure/gpu_watch.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "core/errors.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer {
namespace {

/// Listing a device's processes can take milliseconds, and a comparison's turns are no longer.
constexpr auto time_between_looks = std::chrono::milliseconds(100);

/// These bits of nvmlDeviceGetCurrentClocksThrottleReasons slow a busy device. The others are settings, or idleness.
constexpr std::array slowdown_causes{std::pair{std::uint64_t{0x4 | 0x80}, "its power limit"},
                                     std::pair{std::uint64_t{0x20 | 0x40}, "heat"},
                                     std::pair{std::uint64_t{0x8}, "a hardware slowdown"}};

/// nvmlProcessInfo_v2_t.
struct GpuProcess {
  unsigned id = 0;
  std::uint64_t used_bytes = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

struct Nvml {
  SharedLibrary library = SharedLibrary::from_system("libnvidia-ml.so.1");
  int (*initialise)() = library.symbol("nvmlInit_v2");
  int (*get_driver_version)(char*, unsigned) = library.symbol("nvmlSystemGetDriverVersion");
  int (*find_device)(const char*, void**) = library.symbol("nvmlDeviceGetHandleByPciBusId_v2");
  int (*get_throttle_reasons)(void*, std::uint64_t*) = library.symbol("nvmlDeviceGetCurrentClocksThrottleReasons");
  int (*get_processes)(void*, unsigned*, GpuProcess*) = library.symbol("nvmlDeviceGetComputeRunningProcesses_v3");
};

const std::optional<Nvml>& nvml() {
  static const auto opened = []() -> std::optional<Nvml> {
    try {
      const Nvml api;
      return api.initialise() == 0 ? std::optional(api) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }();
  return opened;
}

/// Empty if they are hidden from us, as under MIG.
std::vector<GpuProcess> processes_on(void* device) {
  unsigned count = 1024;
  std::vector<GpuProcess> processes(count);
  processes.resize(nvml()->get_processes(device, &count, processes.data()) == 0 ? count : 0);
  return processes;
}

// A comparison has several workers on one device, and they are no strangers to each other.
std::mutex watches_mutex;
std::set<const GpuWatch*> all_watches;

}  // namespace

GpuWatch::GpuWatch(CudaFacts facts, std::string device_name, pid_t worker)
    : facts_(std::move(facts)),
      device_name_(std::move(device_name)),
      worker_(worker),
      driver_version_("for CUDA " + facts_.cuda_version) {
  if (!nvml() || nvml()->find_device(facts_.bus_id.c_str(), &device_) != 0) {
    device_ = nullptr;
    return;
  }
  std::array<char, 80> version{};
  if (nvml()->get_driver_version(version.data(), version.size()) == 0) driver_version_ = version.data();
  if (facts_.is_started) note_start();
}

void GpuWatch::note_start() {
  is_started_ = true;
  const std::scoped_lock lock(watches_mutex);
  std::vector<GpuProcess> unclaimed = processes_on(device_);
  std::erase_if(unclaimed, [](const GpuProcess& process) {
    return std::ranges::any_of(all_watches, [&](const GpuWatch* other) { return other->listed_as_ == process.id; });
  });
  if (std::ranges::count(unclaimed, static_cast<unsigned>(worker_), &GpuProcess::id) != 0) {
    listed_as_ = worker_;
  } else if (unclaimed.size() == 1) {
    listed_as_ = unclaimed[0].id;
  }
  all_watches.insert(this);
}

GpuWatch::~GpuWatch() {
  const std::scoped_lock lock(watches_mutex);
  all_watches.erase(this);
}

void GpuWatch::look() {
  if (device_ == nullptr || Clock::now() < next_look_) return;
  if (std::uint64_t reasons = 0; nvml()->get_throttle_reasons(device_, &reasons) == 0) slowdowns_ |= reasons;
  const std::scoped_lock lock(watches_mutex);
  has_company_ |= std::ssize(processes_on(device_)) > std::ranges::count(all_watches, device_, &GpuWatch::device_);
  next_look_ = Clock::now() + time_between_looks;
}

std::optional<std::uint64_t> GpuWatch::used_bytes() const {
  if (!listed_as_) return std::nullopt;
  constexpr std::uint64_t not_available = UINT64_MAX;
  for (const GpuProcess& process : processes_on(device_)) {
    if (process.id == listed_as_ && process.used_bytes != not_available) return process.used_bytes;
  }
  return std::nullopt;
}

void GpuWatch::report(Accelerator& accelerator, std::vector<Notice>& notices) const {
  accelerator.name = facts_.name;
  accelerator.driver = driver_version_;
  accelerator.memory_bytes = facts_.memory_bytes;
  for (const auto& [bits, cause] : slowdown_causes) {
    if ((slowdowns_ & bits) == 0) continue;
    notices.push_back(
        {"gpu_throttled", format("{} lowered its clocks because of {}, so the times depend on how long it "
                                 "has been busy. Lock them lower with nvidia-smi -lgc for steady figures.",
                                 device_name_, cause)});
  }
  if (has_company_) {
    notices.push_back({"gpu_shared", format("another process was using {}, so the times may include its work. "
                                            "nvidia-smi lists it; stop it, or choose another --device.",
                                            device_name_)});
  }
}

}  // namespace inferometer
