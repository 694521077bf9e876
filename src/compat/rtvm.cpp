#include <algorithm>
#include <array>
#include <ctime>

#include "compat/cache_file.hpp"
#include "compat/tool.hpp"
#include "core/cpus.hpp"

namespace inferometer::compat {
namespace {

/// What a shell reports for the original, which ends on an uncaught exception.
constexpr int aborted = 134;

constexpr auto table = std::to_array<Flag>({
    {"model", Takes::value, "", "A folder with mod.so, mod.json and mod.params, or any other model"},
    {"device", Takes::value, "", "cpu, llvm, cuda, opencl, vulkan, metal, vpi, rocm or oneapi"},
    {"input", Takes::value, "", "An .npz file with the inputs by name. Otherwise they are generated"},
    {"output", Takes::value, "", "Save the outputs as an .npz file"},
    {"dump-meta", Takes::truth, "", "List the inputs and outputs"},
    {"pre-compiled", Takes::value, "", "A file that keeps the compiled OpenCL programs"},
    {"profile", Takes::truth, "", "Time the loading and the runs"},
    {"dry-run", Takes::value, "10", "Untimed runs before the timed ones"},
    {"run-count", Takes::value, "50", "Timed runs"},
    {"zero-copy", Takes::truth, "", "Leave the inputs and outputs in place, and time no copies"},
});

/// TVM's log lines start with the time and a place in its source.
template <class... Args>
void log(fmt::format_string<Args...> pattern, Args&&... args) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  err("[{:02}:{:02}:{:02}] inferometer/main.cc:0: {}", local.tm_hour, local.tm_min, local.tm_sec,
      format(pattern, std::forward<Args>(args)...));
}

std::string read_device(std::string_view name) {
  const std::vector<std::string> names{"cpu", "llvm", "cuda", "opencl", "vulkan", "metal", "vpi", "rocm", "oneapi"};
  if (std::ranges::count(names, name) == 0) fail(ErrorKind::usage, "expected one of {}; found '{}'", join(names), name);
  return std::string(name == "llvm" ? "cpu" : name);
}

/// The original has no flag for them, so they are what TVM would choose.
int choose_threads(const std::string& device) {
  if (device != "cpu") return 1;
  for (const char* name : {"TVM_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const std::string_view value = variable(name);
    if (value.empty()) continue;
    return std::max(1, static_cast<int>(with_context(name, [&] { return parse_integer(value, 0, max_threads); })));
  }
#ifdef __x86_64__
  return std::max(1, usable_cpu_count() / 2);
#else
  return usable_cpu_count();
#endif
}

TimingSettings read_timing(const Flags& flags, Invocation& invocation) {
  TimingSettings timing{.runs = flags.whole("run-count", 1, INT32_MAX),
                        .warmup = flags.whole("dry-run", 0, INT32_MAX),
                        .timed = flags.is_on("zero-copy") ? Timed::compute : Timed::end_to_end,
                        .first_run_apart = false};
  if (flags.is_on("profile")) return timing;
  for (const char* name : {"dry-run", "run-count"}) {
    if (flags.has(name)) invocation.note_idle(name, "without --profile");
  }
  timing.runs = 1;
  timing.warmup = 0;
  return timing;
}

Measurement measure(const Flags& flags, SubjectSettings settings, Job job, Invocation& invocation) {
  std::optional<CacheFile> programs;
  if (flags.has("pre-compiled") && settings.subject.device != "opencl") {
    invocation.note_idle("pre-compiled", "without --device=opencl");
  } else if (flags.has("pre-compiled")) {
    settings.subject.cache = programs.emplace(flags.text("pre-compiled"), invocation).folder();
  }

  // The file is an .npz whatever its name, but a study goes by the name.
  const fs::path output = flags.text("output");
  std::optional<OutputFile> archive;
  std::optional<ScratchFolder> scratch;
  if (fs::is_directory(output) || fs::is_directory(flags.text("input"))) {
    job.save_outputs = output;
  } else if (!output.empty()) {
    invocation.will_write("--output", output, {flags.text("input"), flags.text("pre-compiled")});
    archive.emplace(output);
    job.save_outputs = scratch.emplace().path() / "outputs.npz";
  }

  Measurement measurement = invocation.run(settings, job);
  if (programs) programs->keep();
  if (archive) {
    archive->write(MappedFile(job.save_outputs).bytes());
    archive->commit();
  }
  return measurement;
}

void print_arguments(const Flags& flags) {
  for (const auto& [label, name] : {std::pair{"Model", "model"},
                                    {"Device", "device"},
                                    {"Input", "input"},
                                    {"Output", "output"},
                                    {"Pre-compiled", "pre-compiled"},
                                    {"Dump Metadata", "dump-meta"},
                                    {"Profile", "profile"},
                                    {"Dry Run", "dry-run"},
                                    {"Run Count", "run-count"},
                                    {"Zero Copy", "zero-copy"}}) {
    const bool is_switch = std::ranges::find(table, name, &Flag::name)->takes == Takes::truth;
    log("{:<14}= {}", label, !is_switch ? flags.text(name) : flags.is_on(name) ? "True" : "False");
  }
}

void print_tensors(std::string_view role, std::vector<TensorInfo> tensors) {
  std::ranges::sort(tensors, {}, &TensorInfo::name);
  log("    {} MetaInfo:", role);
  for (const TensorInfo& tensor : tensors) {
    log("        {}:{}", role, tensor.name);
    log("            DType:{}", to_string(tensor.dtype));
    log("            Shape:[{}]", join(tensor.shape));
  }
}

void print_meta(const InspectResult& model) {
  if (model.entries.empty()) return;  // its runtime is missing, as the run is about to say
  const ModelEntry& entry = model.entries.front();
  log("Meta Information:{}", model.path);
  log("    Number of Inputs:{}", entry.inputs.size());
  log("    Number of Outputs:{}", entry.outputs.size());
  print_tensors("Input", entry.inputs);
  print_tensors("Output", entry.outputs);
}

std::vector<TensorRecord> by_name(std::vector<TensorRecord> tensors) {
  std::ranges::sort(tensors, {}, [](const TensorRecord& tensor) { return tensor.info.name; });
  return tensors;
}

void print_single_run(const Flags& flags, const RunResult& result) {
  const std::string file = flags.text("input");
  if (file.empty()) {
    log("Executing dry run ... ");
  } else {
    log("Executing with Input:{} Output:{}", file, flags.text("output"));
    log("TVMRunner::SetInput (Numpy):{}", file);
  }
  for (const TensorRecord& fed : by_name(result.inputs)) {
    const TensorInfo& input = fed.info;
    log("Set {} Input for :{}", file.empty() ? "Random" : "Numpy", input.name);
    if (file.empty()) log("Random Input Size:{}  bytes", input.byte_size().value_or(0));
    if (!fed.source.starts_with(file)) log("Warning: Couldn't find input {} in npy input file", input.name);
  }
  if (flags.has("output")) log("TVMRunner::GetOutput (Numpy):{}", flags.text("output"));
  for (const TensorRecord& output : by_name(result.outputs)) {
    log("Get Output for :{}", output.info.name);
    log("Output Size:{}  bytes", output.info.byte_size().value_or(0));
  }
}

void print_profile(const std::string& model, const Measurement& measurement) {
  for (const Sample& sample : measurement.samples("timed")) log("Exec Time:{}", six_digits(total_ms(sample)));
  const LoadRecord& load = measurement.result.load;
  const double module = phase_ms(load, "module") + phase_ms(load, "read");
  const double read = phase_ms(load, "params_read");
  const double set = phase_ms(load, "params_set");
  const double programs = phase_ms(load, "precompiled_programs");
  log("Performance Stats:{}", model);
  for (const auto& [label, ms] : {std::pair{"Module Load", module},
                                  {"Graph Runtime Create", model_load_ms(load) - module - read - set - programs},
                                  {"Params Read", read},
                                  {"Params Set", set},
                                  {"Pre Compiled Progs Load", programs}}) {
    log("    {:<25}:{} ms", label, static_cast<std::int64_t>(ms));
  }
  log("Total Load Time     :{} ms", static_cast<std::int64_t>(model_load_ms(load)));
  log("Average ExecTime :{} ms", six_digits(measurement.result.latency.mean_ms));
  log("Unload Time      :{} ms", six_digits(load.unload_ms));
}

int perform_rtvm(const Flags& flags, Invocation& invocation) {
  if (!flags.has("model") || !flags.has("device")) {
    const Failure failure{ErrorKind::usage, "--model and --device are required"};
    invocation.record(ErrorResult{failure});
    log("Command line usage\n{}{}", failure.message, describe_flags(table));
    return 0;
  }
  print_arguments(flags);
  const std::string model = flags.text("model");
  SubjectSettings settings = settings_for(model);
  settings.subject.device = flags.get("device", read_device);
  settings.subject.threads = choose_threads(settings.subject.device);
  // On any other device, the tensors are in its own memory before the clock starts.
  settings.bind = flags.is_on("zero-copy") && settings.subject.device == "cpu";
  Job job;
  job.timing = read_timing(flags, invocation);
  job.data.vendor_ranges[DType::float32] = {-1, 1};
  if (flags.has("input")) job.data.inputs = {flags.text("input")};

  log("TVMRunner Constructor:{} Devices:{}", model, flags.text("device"));
  log("TVMRunner Load:{}", model);
  const InspectResult description = invocation.inspect(settings.subject);
  log("TVMRunner::GetMetaInfo");
  if (flags.is_on("dump-meta")) print_meta(description);

  const Measurement measurement = measure(flags, settings, job, invocation);
  if (flags.is_on("profile")) {
    print_profile(model, measurement);
  } else {
    print_single_run(flags, measurement.result);
  }
  return 0;
}

int report_rtvm_failure(const Failure& failure) {
  log("Error: {}", failure.message);
  return aborted;
}

}  // namespace

const Tool rtvm_tool{
    .name = "rtvm",
    .summary = "Apache TVM's native runner",
    .usage = "--model=FOLDER --device=NAME [FLAGS]",
    .syntax = {.separate_values = true, .first_wins = true, .passes_strays = true},
    .flags = table,
    .variables = "  TVM_NUM_THREADS=, OMP_NUM_THREADS=        Threads. Otherwise all CPUs, or half of them on x86-64\n",
    .perform = perform_rtvm,
    .report_failure = report_rtvm_failure};

}  // namespace inferometer::compat
