#include "adapters/onnxruntime/tensorrt.hpp"

#include "adapters/onnxruntime/cuda_provider.hpp"
#include "core/digest.hpp"
#include "core/errors.hpp"
#include "runtime/cuda_device.hpp"
#include "runtime/nvidia_libraries.hpp"

namespace inferometer::ort {
namespace {

constexpr const char* engine_pattern = "*.engine";

/// The provider names an engine after the graph's names alone, so a model with other weights would get a stale one.
std::string name_engines_folder(const Api& api, const Request& request) {
  const SharedLibrary provider(fs::canonical(request.library).replace_filename("libonnxruntime_providers_tensorrt.so"));
  int (*get_version)() = provider.symbol("getInferLibVersion");
  std::string identity = format("{} {} {} {}", api.version(), get_version(), request.option("optimization"),
                                describe_cuda_device(request.device).value_or(CudaFacts{}).name);
  for (const ModelFile& file : request.model.files) identity += " " + digest_of_file(file.path);
  return "tensorrt-" + hex_of(digest_of(std::as_bytes(std::span(identity))));
}

}  // namespace

TensorRt::TensorRt(const Api& api, const Request& request, LoadLog& log) : api_(api), device_(request.device) {
  if (!api.has_provider("TensorrtExecutionProvider")) {
    fail(ErrorKind::unavailable, "option provider: {} is built without TensorRT. Name another build with --library",
         request.library.string());
  }
  log.time("library", [&] {
    load_nvidia_libraries(fs::canonical(request.library).parent_path() / "../..",
                          {"nvinfer", "nvinfer_plugin", "nvonnxparser"});
    add_to(api.make(api->ReleaseSessionOptions, api->CreateSessionOptions).get(), nullptr, {});
  });
  if (request.cache.empty()) return;
  cache_folder_ = fs::absolute(request.cache / name_engines_folder(api, request));
  std::error_code error;
  fs::create_directory(cache_folder_, error);
  if (error) fail(ErrorKind::file, "cannot make the cache folder {}: {}", cache_folder_.string(), error.message());
  seals_.emplace(cache_folder_, engine_pattern, log);
  first_engines_ = list_engines();
}

void TensorRt::add_to(OrtSessionOptions* options, void* stream, const fs::path& cache) const {
  const std::string index = std::to_string(device_.index);
  std::vector<const char*> keys{"device_id"};
  std::vector<const char*> values{index.c_str()};
  if (!cache.empty()) {
    keys.insert(keys.end(), {"trt_engine_cache_enable", "trt_engine_cache_path"});
    values.insert(values.end(), {"1", cache.c_str()});
  }
  const auto settings = api_.make(api_->ReleaseTensorRTProviderOptions, api_->CreateTensorRTProviderOptions);
  api_.check(api_->UpdateTensorRTProviderOptions(settings.get(), keys.data(), values.data(), keys.size()));
  if (stream != nullptr)
    api_.check(api_->UpdateTensorRTProviderOptionsWithValue(settings.get(), "user_compute_stream", stream));
  api_.check(api_->SessionOptionsAppendExecutionProvider_TensorRT_V2(options, settings.get()));
}

void TensorRt::after_first_run() {
  if (!seals_) return;
  if (!cache_hit_) cache_hit_ = !first_engines_.empty() && first_engines_ == list_engines();
  seals_->seal_new_files();
}

std::map<fs::path, fs::file_time_type> TensorRt::list_engines() const {
  std::map<fs::path, fs::file_time_type> engines;
  std::error_code gone;
  for (const fs::path& file : find_files(cache_folder_, engine_pattern))
    engines[file] = fs::last_write_time(file, gone);
  return engines;
}

}  // namespace inferometer::ort
