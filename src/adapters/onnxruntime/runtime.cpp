#include "adapters/onnxruntime/network.hpp"
#include "core/errors.hpp"
#include "runtime/refusals.hpp"

namespace inferometer {
namespace {

bool uses_tensorrt(const Request& request) {
  return request.options.contains("provider") && request.option("provider") == "tensorrt";
}

void refuse_idle_settings(const Request& request) {
  if (request.device.is_cpu() && (request.is_on("cpu_fallback") || uses_tensorrt(request))) {
    fail(ErrorKind::usage, "option {} has no meaning on the CPU. Use it with --device cuda",
         uses_tensorrt(request) ? "provider" : "cpu_fallback");
  }
  if (!request.cache.empty() && !uses_tensorrt(request)) {
    fail(ErrorKind::unavailable, "onnxruntime keeps no cache but TensorRT's engines. Leave out --cache");
  }
  if (request.device.is_cpu() || request.option("cpu_fallback") != "off") return;
  require_one_thread(request);
  if (request.model.format == "ort") {
    fail(ErrorKind::unavailable,
         "option cpu_fallback: ONNX Runtime ignores 'off' for an .ort file. Use the .onnx file");
  }
}

class OnnxRuntime final : public Runtime {
 public:
  const RuntimeSpec& spec() const override {
    static const RuntimeSpec spec{
        .name = "onnxruntime",
        .formats = {"onnx", "ort"},
        .devices = {{"cpu", true}, {"cuda", true}},
        .precisions = {Precision::f32},
        .options = {{"optimization", {"all", "extended", "basic", "off"}, "The level of graph optimisation", true},
                    {"spinning",
                     {"on", "within_runs", "off"},
                     "Idle threads spin rather than sleep; within_runs stops them when a run ends",
                     true},
                    {"flush_denormals", {"off", "on"}, "Treat denormal numbers as zero"},
                    {"cpu_fallback", {"auto", "off", "on"}, "On cuda, off refuses a model with operators on the CPU"},
                    {"provider", {"default", "tensorrt"}, "On cuda, give TensorRT what it can run"}},
        .parts = {"operators"},
        .uses_cache = true,
        .library = "onnxruntime/capi/libonnxruntime.so*",
        .cuda_package = "onnxruntime-gpu"};
    return spec;
  }

  Environment environment(const Request& request) const override {
    // The wheel's library reports to its maker unless this is set before it loads.
    Environment variables{{"ORT_DISABLE_TELEMETRY", "1"}};
    // TensorRT rounds f32 to TF32 by default, and the provider has no setting for that.
    if (uses_tensorrt(request)) variables["NVIDIA_TF32_OVERRIDE"] = "0";
    // The profiler times each operator's call, which otherwise only queues its kernels.
    if (request.instruments.profile && request.device.kind == "cuda") variables["CUDA_LAUNCH_BLOCKING"] = "1";
    return variables;
  }

  LibraryFacts probe(const fs::path& library) const override {
    const ort::Api api(library);
    LibraryFacts facts{api.version(), {"cpu"}};
    if (ort::can_use_cuda(api, library)) facts.devices.emplace_back("cuda");
    return facts;
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    refuse_idle_settings(request);
    const auto api = log.time("library", [&] { return ort::Api(request.library); });
    try {
      return request.device.is_cpu() ? ort::open_on_cpu(api, request, log) : ort::open_on_cuda(api, request, log);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("is not a registered function/op") == std::string_view::npos) throw;
      fail(error.kind(), "{}. If it is a custom operator, give its library with --part operators=PATH", error.what());
    }
  }
};

}  // namespace

const Runtime& onnxruntime_runtime() {
  static const OnnxRuntime runtime;
  return runtime;
}

}  // namespace inferometer
