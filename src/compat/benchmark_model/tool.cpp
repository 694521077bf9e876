#include "compat/tool.hpp"

#include <algorithm>

#include "compat/benchmark_model/files.hpp"
#include "compat/benchmark_model/inputs.hpp"
#include "compat/benchmark_model/table.hpp"
#include "compat/cache_file.hpp"
#include "core/option.hpp"

namespace inferometer::compat {
namespace benchmark_model {
namespace {

/// Enough for a steady mean. The timed runs of a quick model can be millions, whose profiles would fill the memory.
constexpr std::uint64_t most_profiled_runs = 1000;

/// Negative times mean none.
Nanoseconds from_seconds(double seconds) {
  constexpr double longest = 1e9;
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double>(std::clamp(seconds, 0.0, longest)));
}

/// The warm-up, or the timed runs.
struct Stage {
  std::optional<BlockRequest> request;  ///< Nothing if it asks for no runs.
  std::string plan;
};

Stage read_stage(const Flags& flags, std::string_view runs_flag, std::string_view seconds_flag) {
  const bool dry = flags.is_on("dry_run");
  const std::int64_t runs = dry ? 0 : flags.whole(runs_flag, INT32_MIN, INT32_MAX);
  const double least = dry ? -1 : flags.get(seconds_flag, parse_finite);
  const double most = flags.get("max_secs", parse_non_negative);
  const double frequency = flags.get("run_frequency", parse_finite);
  const double delay = flags.get("run_delay", parse_finite);
  Stage stage{.plan = format("Running benchmark for at least {} iterations and at least {} seconds but terminate if "
                             "exceeding {} seconds.",
                             runs, six_digits(least), six_digits(most))};
  if (runs <= 0 && least <= 0) return stage;
  stage.request = {.min_runs = static_cast<std::uint64_t>(std::max<std::int64_t>(runs, 1)),
                   .min_time = from_seconds(least),
                   .max_time = from_seconds(most),
                   .pause = from_seconds(frequency > 0 ? 0 : delay),
                   .period = from_seconds(frequency > 0 ? 1 / frequency : 0)};
  return stage;
}

void choose_gpu(const Flags& flags, Subject& subject, Invocation& invocation) {
  subject.device = "gpu";
  subject.cache = flags.text("delegate_serialize_dir");
  if (flags.is_on("gpu_precision_loss_allowed")) subject.precision = Precision::f16;
  subject.options["cpu_fallback"] = flags.is_on("require_full_delegation") ? "off" : "on";
  if (!flags.is_on("require_full_delegation")) return;
  for (const char* flag : {"num_threads", "use_xnnpack"}) {
    if (flags.has(flag)) invocation.note_idle(flag, "when the GPU takes every operator");
  }
  subject.threads = 1;
  subject.options.erase("xnnpack");
}

void choose_external_delegate(const Flags& flags, Subject& subject) {
  if (flags.is_on("use_gpu")) fail(ErrorKind::usage, "expected --use_gpu or --external_delegate_path; found both");
  subject.runtime = "tflite";
  subject.options["delegate"] = flags.text("external_delegate_path");
  if (!flags.text("external_delegate_options").empty())
    subject.options["delegate_options"] = flags.text("external_delegate_options");
  if (!flags.is_on("require_full_delegation")) subject.options["cpu_fallback"] = "on";
}

/// The profile comes after the timed runs, which a refusal then would waste.
void refuse_profile_on_interpreter(const Flags& flags, const Subject& subject, const InspectResult& model) {
  const bool by_content = !model.runtimes.empty() && model.runtimes.front() == "tflite";
  if (!flags.is_on("enable_op_profiling") || (subject.runtime != "tflite" && !by_content)) return;
  fail(ErrorKind::unavailable,
       "--enable_op_profiling: {} needs the runtime tflite, whose interpreter has no profiler in Python. Leave it out",
       by_content ? "this model" : "an external delegate");
}

SubjectSettings read_settings(const Flags& flags, Invocation& invocation) {
  SubjectSettings settings = settings_for(flags.text("graph"));
  if (flags.has("benchmark_name")) settings.label = flags.text("benchmark_name");
  Subject& subject = settings.subject;
  subject.entry = flags.text("signature_to_run_for");
  subject.threads = std::max(1, static_cast<int>(flags.whole("num_threads", -1, max_threads)));
  if (flags.has("use_xnnpack")) subject.options["xnnpack"] = flags.is_on("use_xnnpack") ? "on" : "off";
  if (flags.is_on("disable_delegate_clustering")) subject.options["delegate_clustering"] = "off";

  if (flags.is_on("allow_fp16"))
    invocation.note_idle("allow_fp16", "on any kernel. --xnnpack_force_fp16=true computes in f16");
  const bool has_delegate = !flags.text("external_delegate_path").empty();
  if (has_delegate) {
    choose_external_delegate(flags, subject);
  } else if (!flags.text("external_delegate_options").empty()) {
    invocation.note_idle("external_delegate_options", "without --external_delegate_path");
  }
  if (flags.is_on("use_gpu")) {
    if (flags.is_on("xnnpack_force_fp16")) invocation.note_idle("xnnpack_force_fp16", "with --use_gpu");
    if (flags.has("xnnpack_weight_cache_file_path"))
      invocation.note_idle("xnnpack_weight_cache_file_path", "with --use_gpu");
    choose_gpu(flags, subject, invocation);
    return settings;
  }
  for (const char* flag : {"delegate_serialize_dir", "gpu_precision_loss_allowed"}) {
    if (flags.has(flag)) invocation.note_idle(flag, "without --use_gpu");
  }
  if (flags.is_on("xnnpack_force_fp16")) subject.precision = Precision::f16;
  if (flags.is_on("require_full_delegation") && !has_delegate) subject.options["require_xnnpack"] = "on";
  return settings;
}

void list_signatures(const InspectResult& model) {
  out("INFO: The Model contains {} signature key(s).\nINFO: They are listed below: ", model.entries.size());
  for (const ModelEntry& entry : model.entries) out("INFO: -> Signature Key: {}", entry.name);
}

Figures measure(const SubjectSettings& settings, const DataSettings& data, const Stage& warmup, const Stage& timed,
                Invocation& invocation) {
  if (!timed.request) {
    const UntimedRun untimed = invocation.load(settings, data);
    return {untimed.subject, untimed.inputs, untimed.load, untimed.memory};
  }
  TimingSettings timing{.warmup_block = warmup.request, .timed_block = timed.request, .first_run_apart = false};
  if (!warmup.request) timing.warmup = 0;
  const Measurement measurement = invocation.run(settings, {.data = data, .timing = timing});
  const RunResult& result = measurement.result;
  Figures figures(result.subject, result.inputs, result.load, result.memory);
  figures.warmup = Times(measurement.samples("warmup"));
  figures.timed = Times(measurement.samples("timed"));
  return figures;
}

int perform(const Flags& flags, Invocation& invocation) {
  out("INFO: STARTING!");
  if (!flags.strays().empty()) out("WARN: Unconsumed cmdline flags: {}", join(flags.strays(), " "));
  if (!flags.has("graph")) fail(ErrorKind::usage, "Please specify the name of your TF Lite input file with --graph");
  SubjectSettings settings = read_settings(flags, invocation);
  const Stage warmup = read_stage(flags, "warmup_runs", "warmup_min_secs");
  const Stage timed = read_stage(flags, "num_runs", "min_secs");
  if (!timed.request && !flags.is_on("dry_run")) {
    fail(ErrorKind::usage, "--num_runs and --min_secs ask for no runs. To only load the model, use --dry_run=true");
  }
  if (flags.has("run_delay") && flags.get("run_frequency", parse_finite) > 0)
    invocation.note_idle("run_delay", "with --run_frequency");
  Files files(flags, invocation);
  echo_flags(flags);

  Subject file_alone = settings.subject;
  file_alone.runtime.clear();  // a named runtime would load the model and its delegate once for each signature
  const InspectResult model = with_context(format("Failed to load model {}", flags.text("graph")),
                                           [&] { return invocation.inspect(file_alone); });
  if (model.entries.empty()) fail(ErrorKind::unavailable, "{}", model.notices.back().message);
  out("INFO: Loaded model {}", flags.text("graph"));
  if (flags.is_on("list_signatures")) {
    list_signatures(model);
    return 0;
  }
  refuse_profile_on_interpreter(flags, settings.subject, model);
  const ModelEntry& entry = model.entries.front();
  if (flags.has("signature_to_run_for") || model.entries.size() > 1) out("INFO: Using signature: {}", entry.name);
  std::optional<ScratchFolder> scratch;
  const DataSettings data = read_data(flags, entry.inputs, scratch);
  std::optional<CacheFile> weights;
  if (flags.has("xnnpack_weight_cache_file_path") && !flags.is_on("use_gpu")) {
    settings.subject.cache = weights.emplace(flags.text("xnnpack_weight_cache_file_path"), invocation).folder();
  }

  const Figures figures = measure(settings, data, warmup, timed, invocation);
  if (weights) weights->keep();
  if (files.wants_outputs()) {
    invocation.infer(settings, data,
                     [&](const Case&, auto infos, auto outputs) { files.save_outputs(infos, outputs); });
  }
  print_figures(figures, {warmup.plan, timed.plan}, flags.is_on("report_peak_memory_footprint"));
  if (flags.is_on("enable_op_profiling")) {
    std::optional<Nodes> running;
    const std::uint64_t runs = std::min(figures.timed.count(), most_profiled_runs);
    if (runs > 0) running = profile_nodes(settings, data, runs, invocation);
    files.write_profile(load_nodes(figures.load), running);
  }
  files.save_result(figures);
  return 0;
}

int report_failure(const Failure& failure) {
  err("ERROR: {}\nERROR: Benchmarking failed.", failure.message);
  return 1;
}

}  // namespace
}  // namespace benchmark_model

const Tool benchmark_model_tool{.name = "benchmark_model",
                                .summary = "TensorFlow Lite's benchmark tool",
                                .usage = "--graph=MODEL [FLAGS]",
                                .syntax = {.separate_values = true, .first_wins = true, .passes_strays = true},
                                .flags = benchmark_model::flag_table(),
                                .help_status = 1,
                                .perform = benchmark_model::perform,
                                .report_failure = benchmark_model::report_failure};

}  // namespace inferometer::compat
