#pragma once

#include <memory>
#include <optional>

#include "core/settings.hpp"
#include "core/units.hpp"

// These types call NVIDIA's driver, whose API is the same under every runtime and release of CUDA.

namespace inferometer {

/// Starts the device for the life of the process, and makes it this thread's current one, since a runtime would
/// otherwise start the first device too. Throws `unavailable`, with the remedy, if the driver or the device is missing.
void select_cuda_device(const Device& device);

struct CudaFacts {
  std::string name;
  std::string bus_id;        ///< NVML numbers devices otherwise, and finds this one by its place on the PCI bus.
  std::string cuda_version;  ///< The latest that the driver supports.
  std::uint64_t memory_bytes = 0;
  bool is_started = false;  ///< This process has a context on it.
};

/// Empty if the driver does not say, as when a Python driver means something else by "cuda".
std::optional<CudaFacts> describe_cuda_device(const Device& device);

/// Times the work between two events in a stream of the device's primary context.
class StreamTimer {
 public:
  /// Null if the driver has no events.
  static std::unique_ptr<StreamTimer> open(const Device& device, void* stream);

  StreamTimer(const Device& device, void* stream);
  StreamTimer(const StreamTimer&) = delete;
  StreamTimer& operator=(const StreamTimer&) = delete;
  ~StreamTimer();

  void start() { record(start_.get()); }
  void stop() { record(stop_.get()); }
  /// Waits for the second event.
  Nanoseconds elapsed() const;

 private:
  struct Calls;
  using Handle = std::unique_ptr<void, int (*)(void*)>;

  Handle make_event() const;
  void record(void* event) const;

  std::unique_ptr<const Calls> calls_;
  void* stream_;
  void* context_;
  Handle start_;
  Handle stop_;
};

}  // namespace inferometer
