#include "compat/load_and_run.hpp"

#include <algorithm>
#include <array>

namespace inferometer::compat {
namespace load_and_run {
namespace {

constexpr int bad_flag_status = 1;
constexpr int aborted_status = 134;  ///< What a shell reports for the vendor's program, which aborts.
constexpr int no_model_status = 255;

constexpr std::string_view graph_api = "it needs MegEngine's C++ graph API, for which the package has no headers";
constexpr std::string_view no_c_call =
    "MegEngine Lite's C API, which is all that the package offers, has no call for it";
constexpr std::string_view no_packing = "it is for packing a model, for which MegEngine Lite's C API has no call";

constexpr Flag on_off(std::string_view name, std::string_view help) { return {name, Takes::truth, "", help}; }
constexpr Flag text(std::string_view name, std::string_view help) { return {name, Takes::value, "", help}; }

constexpr auto flag_table = std::to_array<Flag>({
    {"iter", Takes::value, "10", "Timed runs of each test case"},
    {"warmup_iter", Takes::value, "1", "Untimed runs before the first case"},
    {"thread", Takes::value, "1", "Independent copies that run at once"},
    on_off("lite", "Run through MegEngine Lite, as always"),
    on_off("share_param_mem", "Load the model from memory, as always"),
    on_off("cpu", "The CPU, on a worker thread; the default"),
    on_off("cpu_default", "The CPU, on the calling thread"),
    on_off("cuda", "The first GPU"),
    {"multithread", Takes::value, "-1", "Threads for one inference"},
    {"multithread_default", Takes::value, "-1", "The same, with the calling thread as one of them"},
    text("multi_thread_core_ids", "A core for each of those threads, as 0,1"),
    text("input", "NAME:VALUE;... where a value is a .npy, .json, .ppm or .pgm file, a {shape}, or [numbers]"),
    {"batch_size", Takes::value, "-1", "Repeat every input to this first size"},
    on_off("copy_to_host", "Time the copying of inputs and outputs too"),
    on_off("fast_run", "Choose algorithms by timing the optimised ones"),
    on_off("full_run", "Choose algorithms by timing all"),
    text("fast_run_algo_policy", "The file that keeps those choices"),
    {"fast_run_shared_batch_size", Takes::value, "0", "The batch size for that timing"},
    on_off("reproducible", "Only deterministic algorithms"),
    on_off("binary_equal_between_batch", "Equal inputs in a batch give equal bits"),
    {"workspace_limit", Takes::value, "18446744073709551615", "The most bytes of workspace for an algorithm"},
    on_off("weight_preprocess", "Transform weights ahead of time"),
    on_off("enable_nchw88", "The layout for x86"),
    on_off("enable_nchw44", "The layout for Arm"),
    on_off("enable_nchw44_dot", "The layout for Arm's dot product"),
    on_off("enable_nchw4", "A layout for CUDA"),
    on_off("enable_nchw32", "A layout for CUDA"),
    on_off("enable_nchw64", "A layout for CUDA"),
    text("layout_transform", "cpu or cuda: choose layouts by timing"),
    text("layout_transform_dump", "Save the model that results"),
    on_off("record_comp_seq", "Record the kernel calls and replay them"),
    on_off("record_comp_seq2", "The same, and free the graph"),
    on_off("const_shape", "Take shapes for constants"),
    on_off("fake_first", "Set up in a run that computes nothing"),
    on_off("no_sanity_check", "Skip the checks of the first run"),
    on_off("enable_fuse_preprocess", "Fuse the operators that prepare an input"),
    on_off("enable_jit", "Fuse and compile element-wise operators"),
    on_off("tensorrt", "Hand operators to TensorRT"),
    text("tensorrt_cache", "The file that keeps its engines"),
    on_off("fitting", "First search for the fastest options whose outputs agree"),
    text("c_opr_lib", "A library of external operators"),
    text("profile", "Save each operator's time as JSON"),
    text("profile_host", "The same"),
    text("io_dump", "Save every operator's tensors as text"),
    on_off("io_dump_stdout", "Print that text on stdout"),
    on_off("io_dump_stderr", "Print that text on stderr"),
    text("bin_io_dump", "Save every operator's tensors in this folder"),
    text("bin_out_dump", "Save the outputs in this folder"),
    on_off("model_info", "Print the inputs and outputs"),
    on_off("disable_assert_throw", "Time a model whose test cases fail"),
    on_off("verbose", "Show the runtime's debug log"),
    refused("mdl", Takes::truth, "", graph_api),
    refused("enable_chwn4", Takes::truth, "", graph_api),
    refused("optimize_for_inference", Takes::truth, "", graph_api),
    refused("fuse_grain", Takes::truth, "", graph_api),
    refused("enable_fuse_conv_bias_nonlinearity", Takes::truth, "", graph_api),
    refused("enable_fuse_conv_bias_with_z", Takes::truth, "", graph_api),
    refused("disable_mem_opt", Takes::truth, "", graph_api),
    refused("range", Takes::value, "0", graph_api),
    refused("check_dispatch", Takes::truth, "", graph_api),
    refused("check_var_value", Takes::value, "", graph_api),
    refused("model_dump", Takes::value, "", graph_api),
    refused("c_opr_lib_with_param", Takes::truth, "", graph_api),
    refused("enable_ioc16", Takes::truth, "", no_c_call),
    refused("packed_model_dump", Takes::value, "", no_packing),
    refused("pack_info_json", Takes::value, "", no_packing),
    refused("pack_cache", Takes::value, "", no_packing),
    refused("pack_info_cryption", Takes::value, "NONE", no_packing),
    refused("pack_model_cryption", Takes::value, "NONE", no_packing),
    refused("dump_fitting_model", Takes::value, "", no_packing),
    refused("c_opr_init_interface", Takes::value, "mgb_c_opr_init", "MegEngine Lite calls only mgb_c_opr_init"),
    refused("wait_gdb", Takes::truth, "", "the model runs in worker processes, which have no terminal to wait on"),
    refused("get_static_mem_info", Takes::value, "", "the package is built without it"),
    refused("enable_nhwcd4", Takes::truth, "", "this layout is for OpenCL, which the package lacks"),
});

/// Logs each, and gives the first.
std::string log_failures(std::span<const std::vector<Assertion>> cases) {
  std::string first;
  for (const std::vector<Assertion>& assertions : cases) {
    for (const Assertion& assertion : assertions) {
      if (assertion.failure.empty()) continue;
      log_line(assertion.failure);
      if (first.empty()) first = assertion.failure;
    }
  }
  return first;
}

int perform(const Flags& flags, Invocation& invocation) {
  if (flags.operands().empty()) {
    out("usage: {}", help_text(load_and_run_tool));
    return no_model_status;
  }
  Plan plan = read_plan(flags, invocation);
  RuntimeFiles files(flags, invocation);
  files.write(plan);

  const bool tolerant = flags.is_on("disable_assert_throw");
  Job job = plan.job;
  job.data.skip_answers = tolerant;
  const Measurement measured = invocation.run(plan.settings, job);
  print_banner(measured.failed_check ? measured.failed_check->subject : measured.result.subject);

  std::vector<std::vector<Assertion>> assertions;
  if (measured.failed_check || measured.result.check || tolerant || !flags.text("bin_out_dump").empty()) {
    assertions = examine_outputs(flags, plan, invocation.context());
  }
  const std::string failure = log_failures(assertions);
  if (measured.failed_check || (!failure.empty() && !tolerant)) {
    std::ranges::for_each(assertions, print_assertions);
    // The vendor's measure is up to twice as strict as that of our check.
    if (!measured.failed_check) invocation.record(ErrorResult{{ErrorKind::runtime, failure}});
    err("load_and_run: a test case failed. To time the model anyway, add --disable_assert_throw");
    return aborted_status;
  }
  for (std::size_t copy = 0; copy < plan.settings.instances; ++copy) print_copy(flags, measured, copy, assertions);
  if (!flags.text("profile").empty() || !flags.text("profile_host").empty()) {
    log_line(format("profiling result written to {}",
                    flags.text(flags.text("profile_host").empty() ? "profile" : "profile_host")));
  }
  return 0;
}

int report_failure(const Failure& failure) {
  err("ERROR: {}", failure.message);
  return failure.kind == ErrorKind::usage || failure.kind == ErrorKind::unavailable ? bad_flag_status : aborted_status;
}

}  // namespace
}  // namespace load_and_run

extern const Tool load_and_run_tool{.name = "load_and_run",
                                    .summary = "MegEngine's",
                                    .usage = "<model_path> [options Flags...]",
                                    .syntax = {.separate_values = true, .gflags = true, .operands = 1},
                                    .flags = load_and_run::flag_table,
                                    .help_status = load_and_run::bad_flag_status,
                                    .perform = load_and_run::perform,
                                    .report_failure = load_and_run::report_failure};

}  // namespace inferometer::compat
