#include "adapters/onnxruntime/cuda_provider.hpp"

#include <array>

#include "core/errors.hpp"
#include "runtime/cuda_device.hpp"
#include "runtime/nvidia_libraries.hpp"

namespace inferometer::ort {
namespace {

/// The first release in which TF32 can be switched off, so that f32 means f32.
constexpr std::uint32_t oldest_cuda_version = 18;

constexpr std::string_view install_advice = "inferometer runtimes install onnxruntime-gpu";

constexpr const char* cudnn_name = "libcudnn.so.9";

/// The file that the loader names in "... with error: libcublas.so.13: cannot open shared object file".
std::string missing_file(std::string_view message) {
  constexpr std::string_view opening = "with error: ";
  const std::size_t start = message.find(opening);
  if (start == std::string_view::npos) return {};
  message.remove_prefix(start + opening.size());
  return fs::path(message.substr(0, message.find(": "))).filename();
}

bool has_cudnn() try {
  SharedLibrary::from_system(cudnn_name);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

bool is_cuda_build(const Api& api) {
  return api.has_provider("CUDAExecutionProvider") && api.has_version(oldest_cuda_version);
}

void load_cuda_provider(const Api& api, const fs::path& library, const Device& device, LoadLog& log) {
  if (!is_cuda_build(api)) {
    fail(
        ErrorKind::unavailable,
        "cannot use {}: that needs a CUDA build of ONNX Runtime 1.{} or later, and {} is not one. Install one with: {}",
        to_string(device), oldest_cuda_version, library.string(), install_advice);
  }
  log.time("device", [&] { select_cuda_device(device); });
  try {
    log.time("library", [&] {
      load_nvidia_libraries(fs::canonical(library).parent_path() / "../..",
                            {"cudart", "cublasLt", "cublas", "curand", "cufft", "nvrtc-builtins", "nvrtc", "cudnn"});
      add_cuda_provider(api, device, nullptr, api.make(api->ReleaseSessionOptions, api->CreateSessionOptions).get());
    });
  } catch (const Error& error) {
    explain_missing_library(error, device);
    fail(ErrorKind::unavailable, "cannot use {}: {}", to_string(device), error.what());
  }
}

void add_cuda_provider(const Api& api, const Device& device, void* stream, OrtSessionOptions* options) {
  const std::string index = std::to_string(device.index);
  const std::array keys{"device_id", "use_tf32"};
  const std::array values{index.c_str(), "0"};
  const auto cuda = api.make(api->ReleaseCUDAProviderOptions, api->CreateCUDAProviderOptions);
  api.check(api->UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), keys.size()));
  if (stream != nullptr) api.check(api->UpdateCUDAProviderOptionsWithValue(cuda.get(), "user_compute_stream", stream));
  api.check(api->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda.get()));
}

void explain_missing_library(const Error& error, const Device& device) {
  const std::string_view message = error.what();
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  const std::string name = to_string(device);
  if (says("driver version is insufficient")) {
    fail(ErrorKind::unavailable,
         "cannot use {}: NVIDIA's driver is too old for this build of ONNX Runtime. Update it (CUDA 13 needs release "
         "580), or name a build for an older CUDA with --library",
         name);
  }
  // Recent releases open cuDNN only when they need it, and then report the call that failed.
  const bool lacks_cudnn = says("cuDNN is unavailable") || (says("cudnnCreate") && !has_cudnn());
  const std::string file = lacks_cudnn ? cudnn_name : missing_file(message);
  if (file.starts_with("libnvinfer") || file.starts_with("libnvonnxparser")) {
    fail(ErrorKind::unavailable,
         "option provider: TensorRT's {} was not found. Install that release of TensorRT, and put its folder on "
         "LD_LIBRARY_PATH",
         file);
  }
  if (file.starts_with("libcu")) {
    fail(ErrorKind::unavailable,
         "cannot use {}: NVIDIA's {} is missing or too old. Put its folder on LD_LIBRARY_PATH, or leave out --library "
         "and "
         "run: {}",
         name, file, install_advice);
  }
}

CudaStream::CudaStream(const fs::path& library, const Device& device)
    : provider_(fs::canonical(library).replace_filename("libonnxruntime_providers_cuda.so")),
      device_index_(device.index) {
  constexpr unsigned non_blocking = 1;
  void* stream = nullptr;
  check(set_device_(device_index_));
  check(create_(&stream, non_blocking));
  stream_.reset(stream);
}

void CudaStream::copy(void* to, const void* from, std::size_t size) const {
  constexpr int direction_from_addresses = 4;
  if (size == 0) return;
  check(set_device_(device_index_));
  check(copy_(to, from, size, direction_from_addresses, get()));
}

void CudaStream::check(int status) const {
  if (status != 0) fail(ErrorKind::runtime, "CUDA: {}", describe_error_(status));
}

}  // namespace inferometer::ort
