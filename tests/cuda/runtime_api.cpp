// These are the calls of the CUDA runtime, cuBLAS and TensorRT that must do something. The others only succeed.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "machine.hpp"

using stand_in::Event;
using stand_in::Stream;

namespace {

struct Dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

/// The first fields of CUDA 13's cudaDeviceProp.
struct Properties {
  std::array<char, 256> name{};
  std::array<char, 28> identity{};
  std::size_t memory = stand_in::device_bytes;
  std::size_t shared_memory_per_block = 49152;
  int registers_per_block = 65536;
  int warp_size = 32;
  std::size_t memory_pitch = 1 << 30;
  int most_threads_per_block = 1024;
  std::array<int, 3> most_threads{1024, 1024, 64};
  std::array<int, 3> most_blocks{1 << 30, 65535, 65535};
  std::size_t constant_memory = 65536;
  int major = 7;
  int minor = 5;
  std::size_t texture_alignment = 512;
  std::size_t texture_pitch_alignment = 32;
  int multiprocessors = 40;
};

struct Blas {
  Stream* stream = nullptr;
};

/// A kernel's stub takes back the stream that its caller has put here.
thread_local Stream* configured_stream = nullptr;

template <class Value, class Given>
int give(Value* place, Given value) {
  *place = value;
  return 0;
}

int launch_in(Stream* stream) {
  stand_in::launch(stream);
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int cudaGetDeviceCount(int* count) { return give(count, stand_in::device_count); }
int cudaGetDevice(int* device) { return give(device, stand_in::current_device); }
int cudaSetDevice(int device) {
  return device < stand_in::device_count ? give(&stand_in::current_device, device) : 101;
}
int cudaRuntimeGetVersion(int* version) { return give(version, 13000); }
int cudaDriverGetVersion(int* version) { return give(version, 13000); }
int cudaDeviceGetAttribute(int* value, int, int) { return give(value, 1024); }
const char* cudaGetErrorString(int) { return "a stand-in's error"; }
const char* cudaGetErrorName(int) { return "cudaErrorUnknown"; }

int cudaGetDeviceProperties(Properties* properties, int device) {
  *properties = {};
  stand_in::device_name(device).copy(properties->name.data(), properties->name.size() - 1);
  return 0;
}

int cudaMemGetInfo(std::size_t* available, std::size_t* total) {
  return give(available, *total = stand_in::device_bytes);
}
int cudaMalloc(void** memory, std::size_t bytes) { return give(memory, stand_in::allocate(bytes)); }
int cudaMallocHost(void** memory, std::size_t bytes) { return posix_memalign(memory, 256, bytes); }
int cudaFree(void* memory) {
  stand_in::release(memory);
  return 0;
}
int cudaFreeHost(void* memory) {
  std::free(memory);
  return 0;
}

int cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int, Stream* stream) {
  stand_in::copy(to, from, bytes, stream);
  return 0;
}
int cudaMemcpy(void* to, const void* from, std::size_t bytes, int kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

int cudaStreamCreate(Stream** stream) { return give(stream, stand_in::create_stream(true)); }
int cudaStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return give(stream, stand_in::create_stream(flags == 0));
}
int cudaStreamIsCapturing(Stream*, int* status) { return give(status, 0); }
int cudaStreamSynchronize(Stream* stream) {
  stand_in::wait_for(stream);
  return 0;
}
int cudaStreamWaitEvent(Stream* stream, Event* event, unsigned) {
  stand_in::follow(stream, *event);
  return 0;
}
int cudaDeviceSynchronize() {
  stand_in::wait_for_device();
  return 0;
}

// The driver's calls for events are the same as these.
int cuEventCreate(Event** event, unsigned flags);
int cuEventDestroy_v2(Event* event);
int cuEventRecord(Event* event, Stream* stream);
int cuEventSynchronize(Event* event);
int cudaEventCreate(Event** event) { return cuEventCreate(event, 0); }
int cudaEventCreateWithFlags(Event** event, unsigned flags) { return cuEventCreate(event, flags); }
int cudaEventDestroy(Event* event) { return cuEventDestroy_v2(event); }
int cudaEventRecord(Event* event, Stream* stream) { return cuEventRecord(event, stream); }
int cudaEventSynchronize(Event* event) { return cuEventSynchronize(event); }

int __cudaPushCallConfiguration(Dim3, Dim3, std::size_t, Stream* stream) { return give(&configured_stream, stream); }
int __cudaPopCallConfiguration(Dim3*, Dim3*, std::size_t*, Stream** stream) { return give(stream, configured_stream); }
int __cudaLaunchKernel(void*, Dim3, Dim3, void**, std::size_t, Stream* stream) { return launch_in(stream); }
int cudaLaunchKernel(void*, Dim3, Dim3, void**, std::size_t, Stream* stream) { return launch_in(stream); }
int cudaLaunchHostFunc(Stream*, void (*function)(void*), void* argument) {
  function(argument);
  return 0;
}

int cublasCreate_v2(Blas** blas) { return give(blas, new Blas); }
int cublasDestroy_v2(Blas* blas) {
  delete blas;
  return 0;
}
int cublasSetStream_v2(Blas* blas, Stream* stream) { return give(&blas->stream, stream); }
int cublasGetMathMode(Blas*, int* mode) { return give(mode, 0); }
int cublasSetMathMode(Blas* blas, int mode) {
  constexpr int tensor_float_32 = 3;
  if (mode == tensor_float_32) stand_in::log("tf32", blas->stream);
  return 0;
}
// The arguments after the handle do not matter here.
int cublasSgemm_v2(Blas* blas) { return launch_in(blas->stream); }
int cublasSgemmBatched(Blas* blas) { return launch_in(blas->stream); }
int cublasSgemmStridedBatched(Blas* blas) { return launch_in(blas->stream); }
int cublasSgeam(Blas* blas) { return launch_in(blas->stream); }

int cudnnCreate(void** handle) { return give(handle, &configured_stream); }
int cudnnSetStream() { return 0; }
int cudnnDestroy() { return 0; }
std::size_t cudnnGetVersion() { return 91900; }

int getInferLibVersion() { return 101601; }
/// Each virtual function of the registry returns 0, so it has no plug-ins.
void* getPluginRegistry() {
  static const std::vector<long (*)()> functions(64, [] { return 0L; });
  static const void* registry = functions.data();
  return static_cast<void*>(&registry);
}
void* createInferRuntime_INTERNAL() {
  stand_in::log("tensorrt,NVIDIA_TF32_OVERRIDE=" + stand_in::variable("NVIDIA_TF32_OVERRIDE"));
  std::fputs("the stand-in for TensorRT builds no engines\n", stderr);
  std::_Exit(1);
}
}
// NOLINTEND(bugprone-reserved-identifier)
