#include <algorithm>
#include <array>

#include "compat/load_and_run.hpp"
#include "core/option.hpp"
#include "study/tune.hpp"

namespace inferometer::compat::load_and_run {
namespace {

constexpr std::int64_t most = INT32_MAX;

struct Switch {
  std::string_view flag;
  std::string_view option;
  std::string_view value;
};

constexpr auto switches = std::to_array<Switch>({
    {"fast_run", "fast_run", "on"},
    {"full_run", "fast_run", "full"},
    {"weight_preprocess", "weight_preprocess", "on"},
    {"enable_nchw88", "layout", "nchw88"},
    {"enable_nchw44", "layout", "nchw44"},
    {"enable_nchw44_dot", "layout", "nchw44_dot"},
    {"enable_nchw4", "layout", "nchw4"},
    {"enable_nchw32", "layout", "nchw32"},
    {"enable_nchw64", "layout", "nchw64"},
    {"record_comp_seq", "record", "1"},
    {"record_comp_seq2", "record", "2"},
    {"const_shape", "const_shape", "on"},
    {"fake_first", "fake_first", "on"},
    {"no_sanity_check", "sanity_check", "off"},
    {"enable_fuse_preprocess", "fuse_preprocess", "on"},
    {"enable_jit", "jit", "on"},
    {"tensorrt", "tensorrt", "on"},
});

/// A runtime's options, each set by at most one flag. Errors name the flags.
class OptionsByFlag {
 public:
  explicit OptionsByFlag(SubjectRecord offered) : offered_(std::move(offered)) {}

  bool has(const std::string& option) const { return offered_.settings.options.contains(option); }

  void set(std::string_view flag, std::string_view name, std::string_view value) {
    const std::string option(name);
    if (!has(option)) fail(ErrorKind::unavailable, "--{}: {} has no such setting", flag, offered_.runtime.name);
    if (const auto [earlier, is_new] = flags_.emplace(option, flag); !is_new) {
      fail(ErrorKind::usage, "--{} and --{} exclude each other", earlier->second, flag);
    }
    values_[option] = value;
  }

  const std::map<std::string, std::string>& values() const { return values_; }

 private:
  SubjectRecord offered_;
  std::map<std::string, std::string_view> flags_;
  std::map<std::string, std::string> values_;
};

void read_device(const Flags& flags, SubjectSettings& settings, OptionsByFlag& options) {
  const std::int64_t handed_over = flags.whole("multithread", -1, max_threads);
  const std::int64_t in_place = flags.whole("multithread_default", -1, max_threads);
  const std::int64_t threads = std::max(handed_over, in_place);
  if (handed_over >= 0 && (in_place >= 0 || flags.is_on("cpu_default"))) {
    fail(ErrorKind::usage, "--multithread and --{} exclude each other",
         in_place >= 0 ? "multithread_default" : "cpu_default");
  }
  if (flags.is_on("cuda")) {
    if (threads >= 0 || flags.is_on("cpu") || flags.is_on("cpu_default"))
      fail(ErrorKind::usage, "--cuda excludes the flags for the CPU");
    settings.subject.device = "cuda";
  } else if (in_place < 0 && !flags.is_on("cpu_default") && options.has("in_place")) {
    options.set("cpu", "in_place", "off");  // other runtimes always compute on the calling thread
  }
  settings.subject.threads = static_cast<int>(std::max<std::int64_t>(threads, 1));

  const std::string cores = flags.text("multi_thread_core_ids");
  if (!cores.empty() && std::ssize(split(cores, ',')) != threads) {
    fail(ErrorKind::usage,
         "--multi_thread_core_ids: expected a core for each thread of --multithread or --multithread_default; found "
         "'{}'",
         cores);
  }
  settings.cpus = cores.empty() ? "any" : cores;
}

void read_options(const Flags& flags, const Subject& subject, OptionsByFlag& options) {
  for (const Switch& each : switches) {
    if (flags.is_on(each.flag)) options.set(each.flag, each.option, each.value);
  }
  if (flags.is_on("binary_equal_between_batch")) {
    options.set("binary_equal_between_batch", "reproducible", "batches");
  } else if (flags.is_on("reproducible")) {
    options.set("reproducible", "reproducible", "on");
  }
  if (const std::int64_t batch = flags.whole("fast_run_shared_batch_size", 0, most); batch > 0) {
    options.set("fast_run_shared_batch_size", "shared_batch", std::to_string(batch));
  }
  const auto limit = flags.get("workspace_limit", WholeNumber{});
  if (limit != UINT64_MAX) options.set("workspace_limit", "workspace_limit", std::to_string(limit));
  if (const std::string target = flags.text("layout_transform"); !target.empty()) {
    if (target != subject.device)
      fail(ErrorKind::usage, "--layout_transform: expected {}, where the model runs; found '{}'", subject.device,
           target);
    options.set("layout_transform", "layout", "global");
  } else if (!flags.text("layout_transform_dump").empty()) {
    fail(ErrorKind::usage, "--layout_transform_dump needs --layout_transform");
  }
}

void read_input(const std::string& item, DataSettings& data) {
  const std::size_t colon = item.find(':');
  const std::string name = colon == std::string::npos ? "data" : item.substr(0, colon);
  const std::string value(trim(colon == std::string::npos ? item : item.substr(colon + 1)));
  if (value.starts_with('{') && value.ends_with('}')) {
    data.shapes.push_back(format("{}={}", name, value.substr(1, value.size() - 2)));
  } else if (value.find_first_not_of("[], +-.0123456789eE") == std::string::npos) {
    if (!data.literals.emplace(name, format("[{}]", value)).second)
      fail(ErrorKind::usage, "--input: '{}' is given twice", name);
  } else {
    // A JSON file names its own inputs.
    const bool names_itself = colon == std::string::npos && lower_case(value).ends_with(".json");
    data.inputs.push_back(names_itself ? value : format("{}={}", name, value));
  }
}

DataSettings read_data(const Flags& flags) {
  DataSettings data{.data_resizes = true};
  for (const std::string& item : split(flags.text("input"), ';')) {
    if (!item.empty()) read_input(item, data);
  }
  if (const std::int64_t batch = flags.whole("batch_size", -1, most); batch > 0) data.batch = batch;
  return data;
}

void fit_options(Plan& plan, Invocation& invocation) {
  SubjectSettings start = plan.settings;
  start.has_own_threads = true;
  start.instances = 1;
  const Tuning tuning =
      tune_latency({.subjects = {start}, .data = plan.job.data, .timing = {.timed = plan.job.timing.timed}},
                   {.worker = invocation.context().worker});
  plan.settings.subject.options = tuning.winner.subject.options;
  invocation.notice({"fitted", format("--fitting chose {}.", tuning.winner.label)});
}

}  // namespace

Plan read_plan(const Flags& flags, Invocation& invocation) {
  Plan plan{.settings = settings_for(flags.operands().at(0))};
  plan.settings.instances = flags.whole("thread", 1, max_threads);
  plan.job.data = read_data(flags);
  // A result needs a timed run. With --iter 0 it is not printed.
  plan.job.timing = {.runs = std::max<std::int64_t>(flags.whole("iter", 0, most), 1),
                     .warmup = flags.whole("warmup_iter", 0, most),
                     .timed = flags.is_on("copy_to_host") || flags.is_on("cuda") ? Timed::end_to_end : Timed::compute,
                     .first_run_apart = false};

  OptionsByFlag options(ResolvedSubject(settings_for(flags.operands()[0]), invocation.context()).record());
  Subject& subject = plan.settings.subject;
  read_device(flags, plan.settings, options);
  read_options(flags, subject, options);
  subject.options = options.values();
  if (const std::string library = flags.text("c_opr_lib"); !library.empty()) subject.parts["operators"] = library;
  if (flags.is_on("verbose")) {
    setenv("RUNTIME_OVERRIDE_LOG_LEVEL", "0", 1);
    invocation.show_runtime_output();
  }
  if (flags.is_on("fitting")) fit_options(plan, invocation);
  return plan;
}

}  // namespace inferometer::compat::load_and_run
