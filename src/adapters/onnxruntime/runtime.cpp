#include "adapters/onnxruntime/network.hpp"
#include "core/errors.hpp"
#include "runtime/refusals.hpp"

namespace inferometer {
namespace {

class OnnxRuntime final : public Runtime {
 public:
  const RuntimeSpec& spec() const override {
    static const RuntimeSpec spec{
        .name = "onnxruntime",
        .formats = {"onnx", "ort"},
        .devices = {{"cpu", true}, {"cuda", false}},
        .precisions = {Precision::f32},
        .options = {{"optimization", {"all", "extended", "basic", "off"}, "The level of graph optimisation", true},
                    {"spinning",
                     {"on", "within_runs", "off"},
                     "Idle threads spin rather than sleep; within_runs stops them when a run ends",
                     true},
                    {"flush_denormals", {"off", "on"}, "Treat denormal numbers as zero"},
                    {"cpu_fallback", {"off", "on"}, "On cuda, let some operators run on the CPU"}},
        .parts = {"operators"},
        .library = "onnxruntime/capi/libonnxruntime.so*"};
    return spec;
  }

  // The wheel's library reports to its maker unless this is set before it loads.
  Environment environment(const Request& /*request*/) const override { return {{"ORT_DISABLE_TELEMETRY", "1"}}; }

  LibraryFacts probe(const fs::path& library) const override {
    const ort::Api api(library);
    LibraryFacts facts{api.version(), {"cpu"}};
    if (ort::can_use_cuda(api)) facts.devices.emplace_back("cuda");
    return facts;
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    if (request.device.is_cpu() && request.is_on("cpu_fallback")) {
      fail(ErrorKind::usage, "option cpu_fallback has no meaning on the CPU. Use it with --device cuda");
    }
    if (!request.device.is_cpu() && !request.is_on("cpu_fallback")) require_one_thread(request);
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
