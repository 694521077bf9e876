// These are the calls of NVIDIA's driver that must do something. A context stands for its device.

#include <array>
#include <cstdio>
#include <thread>

#include "machine.hpp"

using stand_in::Event;
using stand_in::Stream;

namespace {

std::array<int, stand_in::device_count> contexts{0, 1};

/// The first fields of CUlaunchConfig.
struct LaunchConfig {
  std::array<unsigned, 7> sizes;
  Stream* stream;
};

}  // namespace

extern "C" {

int cuGetErrorName(int, const char** name) {
  *name = "CUDA_ERROR_INVALID_DEVICE";
  return 0;
}
int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}
int cuDeviceGet(int* device, int index) {
  *device = index;
  return index < stand_in::device_count ? 0 : 101;
}
int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "%s", stand_in::device_name(device).c_str());
  return 0;
}
int cuDeviceGetPCIBusId(char* id, int size, int device) {
  std::snprintf(id, size, "0000:%02d:00.0", device);
  return 0;
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = stand_in::device_bytes;
  return 0;
}

int cuDevicePrimaryCtxRetain(int** context, int device) {
  *context = &contexts.at(device);
  stand_in::start(device);
  return 0;
}
int cuDevicePrimaryCtxGetState(int device, unsigned*, int* is_active) {
  *is_active = stand_in::is_started(device) ? 1 : 0;
  return 0;
}
int cuCtxSetCurrent(const int* context) {
  if (context != nullptr) stand_in::current_device = *context;
  return 0;
}
int cuCtxSynchronize() {
  stand_in::wait_for_device();
  return 0;
}

int cuLaunchKernelEx(const LaunchConfig* config) {
  stand_in::launch(config->stream);
  return 0;
}

int cuEventCreate(Event** event, unsigned) {
  *event = new Event;
  return 0;
}
int cuEventDestroy_v2(Event* event) {
  delete event;
  return 0;
}
int cuEventRecord(Event* event, Stream* stream) {
  stand_in::record(*event, stream);
  return 0;
}
int cuEventSynchronize(Event* event) {
  std::this_thread::sleep_until(event->happens);
  return 0;
}
int cuEventElapsedTime(float* ms, const Event* start, const Event* end) {
  *ms = std::chrono::duration<float, std::milli>(end->happens - start->happens).count();
  return 0;
}
}
