#pragma once

#include "adapters/onnxruntime/api.hpp"
#include "runtime/runtime.hpp"
#include "runtime/sealed_cache.hpp"

namespace inferometer::ort {

/// The TensorRT provider, with its engines in the request's cache if there is one.
class TensorRt {
 public:
  /// Loads its libraries. Throws `unavailable` if the build or the machine lacks them.
  TensorRt(const Api& api, const Request& request, LoadLog& log);

  /// What it cannot take goes to the providers that are added later.
  void add_to(OrtSessionOptions* options, void* stream) const { add_to(options, stream, cache_folder_); }
  /// An engine for open sizes is built in the first run.
  void after_first_run();
  std::optional<bool> cache_hit() const { return cache_hit_; }

 private:
  void add_to(OrtSessionOptions* options, void* stream, const fs::path& cache) const;
  std::map<fs::path, fs::file_time_type> list_engines() const;

  Api api_;
  Device device_;
  fs::path cache_folder_;
  std::optional<SealedCache> seals_;
  std::map<fs::path, fs::file_time_type> first_engines_;
  std::optional<bool> cache_hit_;
};

}  // namespace inferometer::ort
