#include "adapters/litert/compiled_model.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "adapters/litert/gpu.hpp"
#include "adapters/litert/limits.hpp"
#include "adapters/litert/reset_signatures.hpp"
#include "core/errors.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::litert {
namespace {

constexpr Status operators_left_over = 504;

int accelerators_for(const Request& request) {
  if (request.device.is_cpu()) return cpu_accelerator;
  return request.is_on("cpu_fallback") ? gpu_accelerator | cpu_accelerator : gpu_accelerator;
}

std::string cache_key_of(std::span<const Accelerator> gpus) {
  std::string key;
  for (const Accelerator& gpu : gpus) key += gpu.name + " " + gpu.driver + "\n";
  return key;
}

}  // namespace

CompiledModel::CompiledModel(const Api& api, const Request& request, const Source& source, LoadLog& log)
    : api_(api),
      request_(request),
      log_(log),
      accelerators_(accelerators_for(request)),
      environment_(nullptr, api.destroy_environment),
      model_(nullptr, api.destroy_model),
      compiled_(nullptr, api.destroy_compiled) {
  if (!request.device.is_cpu()) gpus_ = log.time("device", [&] { return require_gpus(request.library, log); });
  const bool may_fall_back = !request.device.is_cpu() && request.option("cpu_fallback") != "off";
  environment_ =
      log.time("library", [&] { return api.new_environment(accelerators_ | (may_fall_back ? cpu_accelerator : 0)); });
  log.time("read", [&] { read(source); });
  if (!request.cache.empty()) log.time("cache", [&] { cache_.emplace(request, cache_key_of(gpus_), log); });
  compile();
  check_placement();
}

void CompiledModel::read(const Source& source) {
  const tflite::File& file = source.file();
  const tflite::Signature& signature = source.signature();
  // Otherwise loading pays for every signature, and one that the GPU cannot run fails the others.
  if (file.signatures.size() > 1 && signature.is_named_in_file &&
      signature.name.find_first_of("\"\n") == std::string::npos) {
    only_signatures_ = {signature.name};
  }
  with_copies_ = copy_out_of_reach_outputs(source.path(), file, signature.graph);
  Bytes changed = with_copies_ ? Bytes(with_copies_->memory.get(), with_copies_->size) : Bytes();
  // A model in memory has no folder in which to find its weights.
  const std::vector<std::size_t> initialisers = tflite::state_initialisers(file, signature.graph);
  if (!initialisers.empty() && file.external_weights.empty()) {
    with_resets_ =
        with_reset_signatures(with_copies_ ? changed : MappedFile(source.path()).bytes(), file, initialisers);
    changed = with_resets_->bytes();
    for (const std::size_t graph : initialisers) {
      reset_signatures_.push_back(file.signatures.size() + reset_signatures_.size());
      if (!only_signatures_.empty()) only_signatures_.push_back(reset_key(graph));
    }
  }
  Handle model = nullptr;
  check(changed.empty() ? api_.create_model(environment(), source.path().c_str(), &model)
                        : api_.wrap_model(environment(), changed.data(), changed.size(), &model),
        "read the model");
  model_.reset(model);
  if (!with_copies_) return;
  log_.notice(
      "output_copied",
      "LiteRT cannot hand over an output whose last operator sizes it in the run, so a copy of each such output "
      "was added to the graph, and is timed. Fixed sizes in the model avoid it.");
}

std::string CompiledModel::cpu_settings() const {
  constexpr int int8_uint8_and_f16 = 7;
  std::string toml = format("num_threads = {}\n", request_.threads);
  if (!request_.is_on("xnnpack")) toml += "kernel_mode = \"builtin\"\n";
  if (request_.device.is_cpu() && request_.precision == Precision::f16) {
    toml += format("flags = {}\n", int8_uint8_and_f16);
  }
  if (cache_ && request_.device.is_cpu()) toml += cache_->settings();
  return toml;
}

// The GPU's own defaults are f16, and a run that returns as soon as its work is queued.
std::string CompiledModel::gpu_settings() const {
  constexpr int wait_asleep = 1;
  return format("precision = {}\nwait_type = {}\n{}", request_.precision == Precision::f16 ? 1 : 2, wait_asleep,
                cache_ ? cache_->settings() : "");
}

Owned CompiledModel::make_options(bool keep_errors) const {
  Handle handle = nullptr;
  check(api_.create_options(&handle), "make options");
  Owned options(handle, api_.destroy_options);
  check(api_.set_accelerators(handle, accelerators_), "choose the device");
  const auto add = [&](const char* id, const std::string& toml) {
    Handle group = nullptr;
    check(api_.create_group(id, strdup(toml.c_str()), std::free, &group), "take its options");
    check(api_.add_group(handle, group), "take its options");
  };
  add("cpu_options", cpu_settings());
  add("xnnpack", cpu_settings());  // its name up to release 2.3
  if (!request_.device.is_cpu()) add("gpu_options", gpu_settings());

  std::string general = format("error_reporter_mode = {}\n", keep_errors ? 2 : 1);
  if (request_.instruments.profile) general += "enable_profiling = true\n";
  if (!request_.is_on("delegate_clustering")) general += "disable_delegate_clustering = true\n";
  if (!only_signatures_.empty())
    general += format("selected_signature_keys = [\"{}\"]\n", join(only_signatures_, "\", \""));
  add("runtime_options_string", general);
  return options;
}

Status CompiledModel::try_to_compile() {
  compiled_.reset();
  has_stale_counts_ = false;
  Handle compiled = nullptr;
  const Status status = api_.compile(environment(), model_.get(), make_options(true).get(), &compiled);
  if (status == 0) compiled_.reset(compiled);
  return status;
}

void CompiledModel::compile() {
  log_.time("compile", [&] {
    Status status = try_to_compile();
    // The GPU is tried alone first, because only then does LiteRT show that a resize leaves nothing on the CPU.
    if (status == operators_left_over && accelerators_ == gpu_accelerator &&
        request_.option("cpu_fallback") == "auto" && api_.delegation != nullptr) {
      accelerators_ |= cpu_accelerator;
      status = try_to_compile();
    }
    if (status != 0) fail_to_compile(status);
  });
}

void CompiledModel::fail_to_compile(Status status) const {
  // The messages went with the model that failed, so it is made to fail again, printing them.
  Handle compiled = nullptr;
  if (api_.compile(environment(), model_.get(), make_options(false).get(), &compiled) == 0) {
    api_.destroy_compiled(compiled);
  }
  std::string_view advice;
  if (accelerators_ == gpu_accelerator && status == operators_left_over) {
    advice = ". The GPU lacks some of its operators; --option cpu_fallback=on runs those on the CPU";
  } else if (!request_.device.is_cpu()) {
    advice = ". The GPU needs a recent Vulkan driver, and a model with no size that is settled in the run";
  } else if (request_.precision == Precision::f16) {
    advice = ". XNNPACK may be unable to run it in f16 on this processor";
  }
  fail(ErrorKind::runtime, "LiteRT could not compile the model for the {} ({}){}",
       request_.device.is_cpu() ? "CPU" : "GPU", describe_status(status), advice);
}

std::optional<CompiledModel::Placement> CompiledModel::placement() const {
  Handle delegation = nullptr;
  if (api_.delegation == nullptr || api_.delegation(get(), &delegation) != 0) return std::nullopt;
  constexpr std::string_view action = "say where the operators run";
  Placement placement;
  std::size_t count = 0;
  check(api_.node_count(delegation, &placement.total), action);
  check(api_.delegate_count(delegation, &count), action);
  for (std::size_t i = 0; i < count; ++i) {
    Handle delegate = nullptr;
    int hardware = 0;
    int nodes = 0;
    check(api_.delegate_at(delegation, i, &delegate), action);
    check(api_.delegate_hardware(delegate, &hardware), action);
    check(api_.delegate_nodes(delegate, &nodes), action);
    ((hardware & gpu_accelerator) != 0 ? placement.on_gpu : placement.on_xnnpack) += nodes;
  }
  return placement;
}

void CompiledModel::check_placement() const {
  const auto nodes = placement();
  if (accelerators_ == gpu_accelerator) refuse_cpu_settings(request_);
  if (accelerators_ == (gpu_accelerator | cpu_accelerator)) {
    if (!nodes) fail(ErrorKind::unavailable, "cpu_fallback needs LiteRT 2.4, which says where the operators run");
    if (nodes->on_gpu == 0) refuse_idle_device(request_, "litert");
    if (nodes->on_gpu < nodes->total) {
      log_.notice("cpu_fallback", format("Only {} of {} operators run on the GPU; the time includes the others, on "
                                         "the CPU, and the copies between them. Compare with --device cpu.",
                                         nodes->on_gpu, nodes->total));
    }
  }
  if (request_.is_on("require_xnnpack")) {
    if (!nodes) fail(ErrorKind::unavailable, "require_xnnpack needs LiteRT 2.4, which says where the operators run");
    if (nodes->on_xnnpack < nodes->total) {
      fail(ErrorKind::unavailable, "XNNPACK is required to take the whole model, but takes {} of {} operators",
           nodes->on_xnnpack, nodes->total);
    }
  }
  if (!nodes || !request_.device.is_cpu()) return;
  const bool in_f16 = request_.precision == Precision::f16;
  if (nodes->on_xnnpack == 0 && (in_f16 || cache_)) {
    fail(ErrorKind::unavailable, "{} needs XNNPACK, which takes none of the model's operators. Leave it out",
         in_f16 ? "--precision f16" : "--cache");
  }
  if (in_f16 && nodes->on_xnnpack < nodes->total) {
    log_.notice("partial_precision", format("XNNPACK takes {} of {} operators, and only those compute in f16. Convert "
                                            "the model itself to change the others.",
                                            nodes->on_xnnpack, nodes->total));
  }
}

void CompiledModel::note_resize() {
  has_stale_counts_ = accelerators_ != gpu_accelerator;
  if (has_stale_counts_) return;
  bool on_gpu = false;
  check(api_.fully_delegated(get(), &on_gpu), "say where the operators run");
  if (on_gpu) return;
  fail(ErrorKind::unavailable,
       "the GPU does not take the whole model at these sizes, and LiteRT cannot say how much it takes. Use --device "
       "cpu, or --option cpu_fallback=on");
}

std::string CompiledModel::take_errors(Status status) const {
  char* text = nullptr;
  if (api_.error_messages(get(), &text) != 0) return describe_status(status);
  const Owned owner(text, std::free);
  std::vector<std::string> lines;
  for (const std::string& line : split(text, '\n')) {
    const std::string words(trim(line));
    if (!words.empty() && lines.size() < 8 && std::ranges::count(lines, words) == 0) lines.push_back(words);
  }
  api_.clear_errors(get());
  return lines.empty() ? describe_status(status) : join(lines, " ");
}

void CompiledModel::save_cache() {
  if (cache_) cache_->save();
}

ReadBack CompiledModel::read_back() const {
  ReadBack facts{.version = api_.version()};
  facts.accelerator = chosen_gpu(gpus_);
  if (accelerators_ == gpu_accelerator) facts.accelerator.cpu_operators = 0;
  if (const auto nodes = placement()) {
    facts.options["xnnpack"] = nodes->on_xnnpack > 0 ? "on" : "off";
    if (!request_.device.is_cpu() && !has_stale_counts_) {
      facts.options["cpu_fallback"] = nodes->on_gpu < nodes->total ? "on" : "off";
      facts.accelerator.device_operators = nodes->on_gpu;
      facts.accelerator.cpu_operators = nodes->total - nodes->on_gpu;
    }
  }
  if (cache_) facts.cache_hit = cache_->hit();
  return facts;
}

}  // namespace inferometer::litert
