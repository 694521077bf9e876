#pragma once

#include "adapters/onnxruntime/api.hpp"
#include "runtime/runtime.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer::ort {

bool is_cuda_build(const Api& api);

/// Loads the CUDA provider with NVIDIA's libraries, and checks that the device exists. Throws `unavailable`, in one
/// line.
void load_cuda_provider(const Api& api, const fs::path& library, const Device& device, LoadLog& log);

/// With a null stream, the provider makes its own.
void add_cuda_provider(const Api& api, const Device& device, void* stream, OrtSessionOptions* options);

/// Throws `unavailable` with a remedy if the vendor's error says that one of NVIDIA's libraries is missing or too old.
void explain_missing_library(const Error& error, const Device& device);

/// A session's own stream, which neither waits for another session's work nor holds it up.
class CudaStream {
 public:
  /// The provider beside the library has been loaded.
  CudaStream(const fs::path& library, const Device& device);

  void* get() const { return stream_.get(); }
  void wait() const { check(synchronize_(get())); }
  /// Queues a copy in either direction. CUDA has read pageable memory by the time that this returns.
  void copy(void* to, const void* from, std::size_t size) const;

 private:
  void check(int status) const;

  SharedLibrary provider_;  ///< The calls are those of the CUDA runtime that it links to.
  int (*set_device_)(int) = provider_.symbol("cudaSetDevice");
  int (*create_)(void**, unsigned) = provider_.symbol("cudaStreamCreateWithFlags");
  int (*synchronize_)(void*) = provider_.symbol("cudaStreamSynchronize");
  int (*copy_)(void*, const void*, std::size_t, int, void*) = provider_.symbol("cudaMemcpyAsync");
  const char* (*describe_error_)(int) = provider_.symbol("cudaGetErrorString");
  int device_index_;
  std::unique_ptr<void, int (*)(void*)> stream_{nullptr, provider_.symbol("cudaStreamDestroy")};
};

}  // namespace inferometer::ort
