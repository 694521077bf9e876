#pragma once

#include "adapters/openvino/api.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::ov {

/// Where OpenVINO keeps what it compiles for a request with a cache.
fs::path cache_folder(const Request& request);

/// Compiles for the request's device with the request's settings, and checks what became of them.
class Compiler {
 public:
  /// Loads the device's plug-in. Throws `unavailable` for a device that is absent, or that lacks a setting.
  Compiler(const Api& api, const Core& core, const Request& request, LoadLog& log);

  /// Throws `unavailable` if OpenVINO chose another precision.
  Owned<CompiledModel> compile(const Graph& graph) const;
  ReadBack read_back(const CompiledModel& compiled) const;

 private:
  std::string find_device() const;
  void add_cpu_settings();
  void add_accelerator_settings();
  void add_quantization_settings();
  std::string device_property(const char* key) const;
  void check_device(const CompiledModel& compiled) const;
  void check_outcome(const ReadBack& outcome) const;

  const Api& api_;
  const Core& core_;
  const Request& request_;
  LoadLog& log_;
  std::string device_;
  Precision precision_;  ///< The request's, or what the device has in its place.
  Accelerator accelerator_;
  std::string capabilities_;
  std::map<std::string, std::string> settings_;
};

}  // namespace inferometer::ov
