#include "runtime/cuda_device.hpp"

#include <array>

#include "core/errors.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer {
namespace {

SharedLibrary open_cuda_driver() { return SharedLibrary::from_system("libcuda.so.1"); }

void check_driver_call(int status) {
  if (status == 0) return;
  int (*get_name)(int, const char**) = open_cuda_driver().symbol("cuGetErrorName");
  const char* name = nullptr;
  get_name(status, &name);
  fail(ErrorKind::runtime, "NVIDIA's driver reports {}", name != nullptr ? name : format("error {}", status));
}

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  int (*function)(Arguments...) = open_cuda_driver().symbol(name);
  check_driver_call(function(arguments...));
}

int handle_of(const Device& device) {
  int handle = 0;
  call_driver("cuInit", 0U);
  call_driver("cuDeviceGet", &handle, device.index);
  return handle;
}

/// It is never released, as the CUDA runtime does not release it either.
void* primary_context(const Device& device) {
  void* context = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &context, handle_of(device));
  return context;
}

}  // namespace

void select_cuda_device(const Device& device) {
  try {
    call_driver("cuCtxSetCurrent", primary_context(device));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::unavailable) {
      fail(ErrorKind::unavailable,
           "cannot use {}: NVIDIA's driver (libcuda.so.1) is not installed. Install it, or in a container pass the "
           "GPU in with --gpus all",
           to_string(device));
    }
    fail(ErrorKind::unavailable, "cannot use {}: {}. Check the number against nvidia-smi -L and CUDA_VISIBLE_DEVICES",
         to_string(device), error.what());
  }
}

std::optional<CudaFacts> describe_cuda_device(const Device& device) try {
  const int handle = handle_of(device);
  const auto text = [&](const char* getter) {
    std::array<char, 256> letters{};
    call_driver(getter, letters.data(), static_cast<int>(letters.size() - 1), handle);
    return std::string(letters.data());
  };
  CudaFacts facts;
  facts.name = text("cuDeviceGetName");
  facts.bus_id = text("cuDeviceGetPCIBusId");
  int version = 0;
  call_driver("cuDriverGetVersion", &version);
  facts.cuda_version = format("{}.{}", version / 1000, version % 1000 / 10);
  call_driver("cuDeviceTotalMem_v2", &facts.memory_bytes, handle);
  unsigned flags = 0;
  int is_active = 0;
  call_driver("cuDevicePrimaryCtxGetState", handle, &flags, &is_active);
  facts.is_started = is_active != 0;
  return facts;
} catch (const Error&) {
  return std::nullopt;
}

struct StreamTimer::Calls {
  SharedLibrary driver = open_cuda_driver();
  int (*set_context)(void*) = driver.symbol("cuCtxSetCurrent");
  int (*create)(void**, unsigned) = driver.symbol("cuEventCreate");
  int (*destroy)(void*) = driver.symbol("cuEventDestroy_v2");
  int (*record)(void*, void*) = driver.symbol("cuEventRecord");
  int (*synchronize)(void*) = driver.symbol("cuEventSynchronize");
  int (*elapsed)(float*, void*, void*) = driver.symbol("cuEventElapsedTime");
};

std::unique_ptr<StreamTimer> StreamTimer::open(const Device& device, void* stream) try {
  return std::make_unique<StreamTimer>(device, stream);
} catch (const Error&) {
  return nullptr;
}

StreamTimer::StreamTimer(const Device& device, void* stream)
    : calls_(std::make_unique<Calls>()),
      stream_(stream),
      context_(primary_context(device)),
      start_(make_event()),
      stop_(make_event()) {}

StreamTimer::~StreamTimer() = default;

StreamTimer::Handle StreamTimer::make_event() const {
  void* event = nullptr;
  check_driver_call(calls_->set_context(context_));
  check_driver_call(calls_->create(&event, 0));
  return {event, calls_->destroy};
}

void StreamTimer::record(void* event) const {
  // The default stream is that of the current context, which a model that uses two devices may have changed.
  check_driver_call(calls_->set_context(context_));
  check_driver_call(calls_->record(event, stream_));
}

Nanoseconds StreamTimer::elapsed() const {
  float ms = 0;
  check_driver_call(calls_->synchronize(stop_.get()));
  check_driver_call(calls_->elapsed(&ms, start_.get(), stop_.get()));
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double, std::milli>(ms));
}

}  // namespace inferometer
