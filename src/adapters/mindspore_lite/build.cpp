#include "adapters/mindspore_lite/build.hpp"

#include <algorithm>
#include <thread>

#include "core/errors.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::mindspore {
namespace {

// The vendor builds half-precision CPU kernels for Arm only. Elsewhere it logs a warning and computes in float32.
#if defined(__aarch64__)
constexpr bool cpu_has_half_precision = true;
#else
constexpr bool cpu_has_half_precision = false;
#endif

bool has_offline_model(const Request& request) { return request.model.has_file("om"); }

Text text_of(const fs::path& path) { return {path.native().begin(), path.native().end()}; }

int operators_at_once(const Request& request) {
  const int count = parse_number<int>(request.option("inter_op")).value_or(0);
  if (count > request.threads) {
    fail(ErrorKind::usage, "option inter_op: expected 1 to {}, the number of threads; found {}", request.threads,
         request.option("inter_op"));
  }
  return count;
}

DeviceType device_type(const Request& request) {
  if (request.device.is_cpu()) return DeviceType::cpu;
  if (request.device.kind == "gpu") return DeviceType::gpu;
  return model_type(request) == ModelType::ms && !has_offline_model(request) ? DeviceType::kirin_npu
                                                                             : DeviceType::ascend;
}

int bind_mode(const Request& request) {
  const std::string& cores = request.option("bind");
  if (cores == "none") return 0;
  return cores == "big" ? 1 : 2;
}

Status build(const Api& api, const Request& request, DeviceType device, ModelHandle& model) {
  const auto context = std::make_shared<Context>();
  api.construct_context(context.get());
  api.set_threads(context.get(), request.threads);
  api.set_bind_mode(context.get(), bind_mode(request));
  if (const int count = operators_at_once(request); count > 1) api.set_inter_op(context.get(), count);
  api.devices(context.get())
      .push_back(api.make_device(device, request.device.index, request.precision == Precision::f16));

  const bool offline = device == DeviceType::ascend && has_offline_model(request);
  api.construct_model(&model);
  if (request.model.has_file("config") && !api.is_ok(api.load_config(&model, text_of(request.model.file("config"))))) {
    fail(ErrorKind::file, "MindSpore Lite cannot read the configuration {}: expected [sections] of key=value lines",
         request.model.file("config").string());
  }
  return api.build(&model, text_of(request.model.file(offline ? "om" : "model")),
                   offline ? ModelType::om : model_type(request), context);
}

}  // namespace

ModelType model_type(const Request& request) {
  return request.model.format == "ms" ? ModelType::ms : ModelType::mindir;
}

void check_settings(const Request& request, LoadLog& log) {
  require_main_entry(request);
  if (has_offline_model(request) && request.device.kind != "npu") {
    fail(ErrorKind::usage, "--part om: an offline model runs only on an NPU. Add --device npu");
  }
  if (request.precision == Precision::f16 && request.device.is_cpu() && !cpu_has_half_precision) {
    fail(
        ErrorKind::unavailable,
        "this build of MindSpore Lite has no f16 kernels for the CPU, and would compute in f32. Leave out --precision");
  }
  if (device_type(request) == DeviceType::kirin_npu && request.device.index != 0) {
    fail(ErrorKind::unavailable, "MindSpore Lite drives only one Kirin NPU. Use --device npu");
  }
  if (!request.device.is_cpu()) {
    // Its scheduler tries the CPU's kernels even though the CPU is not listed.
    log.notice("cpu_fallback",
               "MindSpore Lite may run on the CPU any operator that the device lacks, even all of them, and does not "
               "say which. Compare with --device cpu");
    log.notice("copies_timed",
               "MindSpore Lite copies inputs to the device and outputs back inside each run, so every time "
               "includes both.");
  }
  if (bind_mode(request) != 0) {
    if (!request.device.is_cpu()) fail(ErrorKind::usage, "option bind applies only to --device cpu");
    log.notice("runtime_pins_threads",
               "with the option bind, MindSpore Lite pins its threads, and may pin the calling one, to cores of its "
               "own choice, whatever --cpus says. Leave the option out to keep to --cpus");
  }
  if (const auto cores = static_cast<int>(std::thread::hardware_concurrency()); cores > 0 && request.threads > cores) {
    log.notice("threads_differ", format("MindSpore Lite runs at most one thread per core, so {} of the {} asked for. "
                                        "Use --threads {}",
                                        cores, request.threads, cores));
  }
}

ModelHandle build_model(const Api& api, const Request& request) {
  ModelHandle model;
  const Status status = build(api, request, device_type(request), model);
  if (api.is_ok(status)) return model;
  // The status never gives a cause. If the CPU takes the model, the device is at fault.
  if (ModelHandle on_cpu; !request.device.is_cpu() && api.is_ok(build(api, request, DeviceType::cpu, on_cpu))) {
    fail(ErrorKind::unavailable,
         "this build of MindSpore Lite cannot use {} here, though the model loads on the CPU: the build, the driver or "
         "the device lacks support. Use --device cpu, or give a build for the device with --library",
         to_string(request.device));
  }
  fail(ErrorKind::runtime, "MindSpore Lite could not load the model: {}", api.describe(status));
}

}  // namespace inferometer::mindspore
