#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "inferometer/error.hpp"
#include "inferometer/records/accelerator.hpp"
#include "runtime/cuda_device.hpp"

namespace inferometer {

/// Watches one worker's GPU through NVML. It lives in the parent, so that the measured process loads and calls nothing
/// for it. Without NVML, it knows only what CUDA says.
class GpuWatch {
 public:
  GpuWatch(CudaFacts facts, std::string device_name, pid_t worker);
  GpuWatch(const GpuWatch&) = delete;
  GpuWatch& operator=(const GpuWatch&) = delete;
  ~GpuWatch();

  /// A worker that has not started the device is not among its processes, so a stranger could be taken for it.
  bool awaits_start() const { return device_ != nullptr && !is_started_; }
  void note_start();
  /// To be called straight after a block of runs, while the clocks are still as they were in it.
  void look();

  /// What the worker holds on the device now.
  std::optional<std::uint64_t> used_bytes() const;
  /// Names the device, and adds what may have slowed the runs so far.
  void report(Accelerator& accelerator, std::vector<Notice>& notices) const;

 private:
  CudaFacts facts_;
  std::string device_name_;  ///< As for --device.
  pid_t worker_;
  bool is_started_ = false;
  void* device_ = nullptr;
  std::string driver_version_;
  std::optional<unsigned> listed_as_;  ///< The worker's id to NVML. In a container, that is the host's id for it.
  Clock::time_point next_look_;
  std::uint64_t slowdowns_ = 0;
  bool has_company_ = false;
};

}  // namespace inferometer
