#include "adapters/openvino/compiler.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "models/language_graphs.hpp"
#include "runtime/denormals.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::ov {
namespace {

const char* yes_or_no(bool on) { return on ? "YES" : "NO"; }

/// The NPU's plug-in takes no float type but f16. A request does not tell a default f32 from one that was asked for,
/// so the result says what became of it.
Precision precision_for(const Request& request) {
  if (request.device.kind != "npu") return request.precision;
  if (request.precision == Precision::bf16) {
    fail(ErrorKind::unavailable, "an NPU computes in f16, and has no bf16. Give --precision f16, or leave it out");
  }
  return Precision::f16;
}

}  // namespace

Compiler::Compiler(const Api& api, const Core& core, const Request& request, LoadLog& log)
    : api_(api), core_(core), request_(request), log_(log), device_(find_device()), precision_(precision_for(request)) {
  char* capabilities = nullptr;
  api.check(api.core_property(&core, device_.c_str(), "OPTIMIZATION_CAPABILITIES", &capabilities), "open the device");
  capabilities_ = lower_case(Owned<const char>(capabilities, api.free_text).get());

  // The default precision depends on the hardware, so it is always set.
  settings_ = {{"PERFORMANCE_HINT", "LATENCY"}, {"INFERENCE_PRECISION_HINT", std::string(to_string(precision_))}};
  if (!request.cache.empty()) settings_["CACHE_DIR"] = cache_folder(request);
  if (request.instruments.profile) settings_["PERF_COUNT"] = "YES";
  if (request.device.is_cpu()) {
    add_cpu_settings();
  } else {
    add_accelerator_settings();
  }
  add_quantization_settings();
}

std::string Compiler::device_property(const char* key) const {
  return api_.text(api_.core_property, &core_, device_.c_str(), key).value_or("");
}

std::string Compiler::find_device() const {
  if (request_.device.is_cpu()) return "CPU";
  const std::vector<std::string> devices = api_.devices(core_);
  int index = 0;
  for (const std::string& device : devices) {
    if (lower_case(device).starts_with(request_.device.kind) && index++ == request_.device.index) return device;
  }
  fail(ErrorKind::unavailable,
       "OpenVINO finds no {} here, only: {}. It needs an Intel device with its driver installed",
       to_string(request_.device), lower_case(join(devices)));
}

void Compiler::add_cpu_settings() {
  if (request_.is_on("flush_denormals") && !DenormalScope::is_x86) {
    fail(ErrorKind::unavailable, "option flush_denormals: OpenVINO can flush denormals only on x86-64");
  }
  // With the latency hint alone it would pin its threads, leave hyper-threads idle, and run a stream for each socket.
  settings_["INFERENCE_NUM_THREADS"] = std::to_string(request_.threads);
  settings_["NUM_STREAMS"] = "1";
  settings_["ENABLE_CPU_PINNING"] = "NO";
  settings_["ENABLE_HYPER_THREADING"] = "YES";
  settings_["CPU_DENORMALS_OPTIMIZATION"] = yes_or_no(request_.is_on("flush_denormals"));
  // A merged decoder's branches share a cache of generated kernels, and in OpenVINO 2026.5 the later one then gives
  // wrong values from the step at which its length fills a vector register.
  if (request_.generates && tensor_named(request_.model.entries.front().inputs, "use_cache_branch") != nullptr)
    settings_["SNIPPETS_MODE"] = "DISABLE";
}

// The counts of operators stay unknown: the GPU's plug-in runs some on the host, such as shape arithmetic, and no
// property tells which.
void Compiler::add_accelerator_settings() {
  require_one_thread(request_);
  if (request_.is_on("flush_denormals")) fail(ErrorKind::unavailable, "the option flush_denormals is only for the cpu");
  accelerator_.name = device_property("FULL_DEVICE_NAME");
  accelerator_.driver = device_property(request_.device.kind == "npu" ? "NPU_DRIVER_VERSION" : "GPU_DRIVER_VERSION");
  // Only an integrated device works in the request's own tensors.
  if (lower_case(device_property("DEVICE_TYPE")) != "integrated") {
    log_.notice("copies_timed",
                "OpenVINO copies inputs to a discrete device and outputs back inside each run, so every time "
                "includes both.");
  }
}

void Compiler::add_quantization_settings() {
  const bool wanted = request_.is_on("dynamic_quantization");
  if (request_.device.kind == "npu") {
    if (wanted) fail(ErrorKind::unavailable, "the option dynamic_quantization is only for the cpu and the gpu");
  } else if (!wanted) {
    // Both plug-ins quantise unless they are told not to.
    settings_["DYNAMIC_QUANTIZATION_GROUP_SIZE"] = "0";
    settings_["KV_CACHE_PRECISION"] = to_string(precision_);
  }
}

// A folder for each model keeps the check of its files short. Sizes tell models apart well enough for that, and
// OpenVINO itself knows which file belongs to which.
fs::path cache_folder(const Request& request) {
  std::uintmax_t bytes = 0;
  for (const ModelFile& file : request.model.files) bytes += fs::file_size(file.path);
  return fs::absolute(request.cache / "openvino" / std::to_string(bytes));
}

Owned<CompiledModel> Compiler::compile(const Graph& graph) const {
  std::vector<Property> properties;
  properties.reserve(settings_.size());
  for (const auto& [key, value] : settings_) properties.push_back({key.c_str(), value.c_str()});
  auto compiled = api_.compile(core_, graph, device_.c_str(), properties);
  check_device(*compiled);
  check_outcome(read_back(*compiled));
  return compiled;
}

ReadBack Compiler::read_back(const CompiledModel& compiled) const {
  const auto property = [&](const char* key) { return api_.text(api_.compiled_property, &compiled, key).value_or(""); };
  ReadBack outcome{.version = api_.version()};
  for (const Precision precision : {Precision::f32, Precision::f16, Precision::bf16}) {
    if (property("INFERENCE_PRECISION_HINT") == to_string(precision)) outcome.precision = precision;
  }
  if (!request_.cache.empty()) outcome.cache_hit = property("LOADED_FROM_CACHE") == "YES";
  if (request_.generates) outcome.cache_precision = property("KV_CACHE_PRECISION");
  if (const std::string group_size = property("DYNAMIC_QUANTIZATION_GROUP_SIZE"); !group_size.empty()) {
    const std::string cache = property("KV_CACHE_PRECISION");
    const bool is_on = group_size != "0" || cache.starts_with('i') || cache.starts_with('u');
    outcome.options["dynamic_quantization"] = is_on ? "on" : "off";
  }
  if (!request_.device.is_cpu()) {
    // An NPU that does not tell has still taken f16, and the result must not fall back on the request's f32.
    if (!outcome.precision && precision_ != request_.precision) outcome.precision = precision_;
    outcome.accelerator = accelerator_;
    if (property("EXECUTION_DEVICES") == "CPU") outcome.accelerator.device_operators = 0;
    return outcome;
  }

  outcome.threads = parse_number<int>(property("INFERENCE_NUM_THREADS"));
  if (const std::string flushes = property("CPU_DENORMALS_OPTIMIZATION"); !flushes.empty()) {
    outcome.options["flush_denormals"] = flushes == "YES" ? "on" : "off";
  }
  return outcome;
}

void Compiler::check_device(const CompiledModel& compiled) const {
  // Such as "CPU", or "GPU.0" where "GPU" was asked for.
  const std::string used = lower_case(api_.text(api_.compiled_property, &compiled, "EXECUTION_DEVICES").value_or(""));
  if (used.empty()) return;
  if (used.find(lower_case(device_)) == std::string::npos) {
    log_.notice("device_differs", format("OpenVINO runs the model on {}, not on the {} asked for. The figures are for "
                                         "that device; check the build's plug-ins and the driver.",
                                         used, to_string(request_.device)));
  } else if (!request_.device.is_cpu() && used.find("cpu") != std::string::npos) {
    log_.notice("cpu_fallback", format("OpenVINO shares the model among {}, so the time includes operators on the CPU. "
                                       "Compare with --device cpu.",
                                       used));
  }
}

void Compiler::check_outcome(const ReadBack& outcome) const {
  const std::string_view wanted = to_string(precision_);
  if (outcome.precision && outcome.precision != precision_) {
    fail(ErrorKind::unavailable, "this {} cannot run OpenVINO in {}, and would use {} instead. Give --precision {}",
         request_.device.kind, wanted, to_string(*outcome.precision), to_string(*outcome.precision));
  }
  if (request_.precision == Precision::bf16 && capabilities_.find("bf16") == std::string::npos) {
    log_.notice("emulated_precision", format("this {} has no bf16 arithmetic, so OpenVINO emulates it: outputs are "
                                             "rounded, but no faster. Time bf16 on hardware that has it",
                                             request_.device.kind));
  }
  if (outcome.threads && outcome.threads != request_.threads) {
    log_.notice("threads_differ", format("OpenVINO uses {} of the {} asked for, since it takes no more than the CPUs "
                                         "that it may run on. Ask for fewer",
                                         *outcome.threads, count_of(request_.threads, "thread")));
  }
}

}  // namespace inferometer::ov
