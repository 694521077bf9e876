#include "compat/benchmark_model/table.hpp"

#include <algorithm>
#include <array>

#include "compat/lines.hpp"

namespace inferometer::compat::benchmark_model {
namespace {

using enum Takes;

struct Row {
  Flag flag;
  std::string_view label;  ///< Of the line that echoes it.
};

constexpr std::string_view no_control = "LiteRT's compiled-model API has no such control";
constexpr std::string_view no_internals = "LiteRT's compiled-model API does not show the interpreter's internals";
constexpr std::string_view no_delegate =
    "LiteRT's package has XNNPACK and WebGPU, and loads any other by --external_delegate_path";

/// In the order of the echo.
constexpr auto rows = std::to_array<Row>({
    {{"num_runs", value, "50", "The fewest timed runs"}, "Min num runs"},
    {{"min_secs", value, "1", "The shortest time for them"}, "Min runs duration (seconds)"},
    {{"max_secs", value, "150", "No run starts after this; the warm-up has as long"}, "Max runs duration (seconds)"},
    {{"run_delay", value, "-1", "Seconds of rest between runs"}, "Inter-run delay (seconds)"},
    {{"run_frequency", value, "-1", "Runs to start in a second"}, "Number of prorated runs per second"},
    {{"num_threads", value, "-1", "Threads; -1 and 0 are one"}, "Num threads"},
    {refused("use_caching", truth, "", no_control), "Use caching"},
    {{"benchmark_name", value, "", "The subject's label in the JSON result"}, "Benchmark name"},
    {{"output_prefix", value, "", "Only echoed, as in the original"}, "Output prefix"},
    {{"warmup_runs", value, "1", "The fewest runs to warm up"}, "Min warmup runs"},
    {{"warmup_min_secs", value, "0.5", "The shortest time for them"}, "Min warmup runs duration (seconds)"},
    {{"dry_run", truth, "", "Load the model, and run nothing"}, "Run w/o invoking kernels"},
    {{"report_peak_memory_footprint", truth, "", "Print the peak of memory"}, "Report the peak memory footprint"},
    {{"memory_footprint_check_interval_ms", value, "50", "Any is met: the kernel tracks the peak"},
     "Memory footprint check interval (ms)"},
    {{"graph", value, "", "The model, in any format"}, "Graph"},
    {{"signature_to_run_for", value, "", "The signature to run"}, "Signature to run"},
    {{"list_signatures", truth, "", "List the signatures, and end"}, "List signatures from the provided model"},
    {{"input_layer", value, "", "Names for all the inputs, in order: a,b"}, "Input layers"},
    {{"input_layer_shape", value, "", "Their shapes: 1,224,224,3:1,20"}, "Input shapes"},
    {{"input_layer_value_range", value, "", "Generated values: a,0,9:b,1,2"}, "Input value ranges"},
    {{"input_layer_value_files", value, "", "Files of raw bytes: a:file,b:file"}, "Input value files"},
    {{"allow_fp16", truth, "", "A permission that no kernel uses"}, "Allow fp16"},
    {{"require_full_delegation", truth, "", "Fail unless the delegate takes all"}, "Require full delegation"},
    {{"enable_op_profiling", truth, "", "Time the operators, in a pass of their own"}, "Enable op profiling"},
    {{"op_profiling_output_mode", value, "stdout", "stdout, csv or proto"}, "Op profiling output mode."},
    {{"op_profiling_output_file", value, "", "Write the profile there"}, "Op profiling output file."},
    {{"max_profiling_buffer_entries", value, "1024", "Any is met: every operator is kept"},
     "Max initial profiling buffer entries"},
    {{"allow_dynamic_profiling_buffer_increase", truth, "", "Always so"},
     "Allow dynamic increase on profiling buffer entries"},
    {{"profiling_output_csv_file", value, "", "Write the profile there as CSV"},
     "CSV File to export profiling data to"},
    {refused("export_model_runtime_info", truth, "", no_internals), "Enable Model Runtime Info Export"},
    {refused("model_runtime_info_output_file", value, "", no_internals), "Proto File to export model runtime info to"},
    {refused("print_preinvoke_state", truth, "", no_internals), "Print pre-invoke interpreter state"},
    {refused("print_postinvoke_state", truth, "", no_internals), "Print post-invoke interpreter state"},
    {refused("release_dynamic_tensors", truth, "", no_control), "Release dynamic tensor memory"},
    {refused("optimize_memory_for_large_tensors", value, "0", no_control), "Optimize memory usage for large tensors"},
    {{"disable_delegate_clustering", truth, "", "Keep the file's order of operators"}, "Disable delegate clustering"},
    {refused("enable_builtin_cast_constant_cache", truth, "", no_control), "Constant CAST output cache"},
    {{"output_filepath", value, "", "Save the outputs as raw bytes"}, "File path to export outputs layer to"},
    {{"output_proto_filepath", value, "", "Save the outputs as a tf.Example"},
     "File path to export outputs layer as tf example to"},
    {{"result_file_path", value, "", "Save the figures as a BenchmarkResult"},
     "File path to save the benchmark result in binary proto format"},
    {refused("max_delegated_partitions", value, "0", no_control), "Max number of delegated partitions"},
    {refused("min_nodes_per_partition", value, "0", no_control), "Min nodes per partition"},
    {refused("first_delegate_node_index", value, "0", no_control), "Index of the first node that could be delegated"},
    {refused("last_delegate_node_index", value, "2147483647", no_control),
     "Index of the last node that could be delegated"},
    {{"delegate_serialize_dir", value, "", "A folder for the GPU's programs"}, "Directory for delegate serialization"},
    {{"delegate_serialize_token", value, "", "Any is met: programs are kept by the model's digest"},
     "Model-specific token/key for delegate serialization."},
    {{"use_gpu", truth, "", "Run on the GPU, through WebGPU"}, "Use gpu"},
    {{"gpu_precision_loss_allowed", truth, "true", "The GPU computes in f16"}, "Allow lower precision in gpu"},
    {refused("gpu_backend", value, "", "LiteRT's package has only WebGPU, not OpenCL or OpenGL"), "GPU backend"},
    {{"use_xnnpack", truth, "", "XNNPACK is used unless this is given as false"}, "Use xnnpack"},
    {{"xnnpack_force_fp16", truth, "", "XNNPACK computes in f16"}, "xnnpack_force_fp16"},
    {{"xnnpack_weight_cache_file_path", value, "", "Keep the packed weights there"}, "xnnpack_weight_cache_file_path"},
    {refused("xnnpack_runtime_flags", value, "0", no_control), "Extra flags for XNNPACK runtime"},
    {{"external_delegate_path", value, "", "A delegate's library, such as an NPU's"}, "External delegate path"},
    {{"external_delegate_options", value, "", "Its options: key:value;key:value"}, "External delegate options"},
    {refused("stable_delegate_settings_file", value, "", no_delegate), "Delegate settings file path"},
    {refused("use_nnapi", truth, "", no_delegate), "Use NNAPI"},
    {refused("use_hexagon", truth, "", no_delegate), "Use Hexagon"},
    {refused("use_coreml", truth, "", no_delegate), "Use CoreML"},
    {refused("use_ynnpack", truth, "", no_delegate), "Use ynnpack"},
    {{"verbose", truth, "", "Echo every flag"}},
});

constexpr auto table = [] {
  std::array<Flag, rows.size()> flags;
  std::ranges::transform(rows, flags.begin(), &Row::flag);
  return flags;
}();

}  // namespace

std::span<const Flag> flag_table() { return table; }

void echo_flags(const Flags& flags) {
  const bool verbose = flags.is_on("verbose");
  out("INFO: Log parameter values verbosely: [{:d}]", verbose);
  for (const auto& [flag, label] : rows) {
    if (label.empty() || !(verbose || flags.has(flag.name))) continue;
    out("INFO: {}: [{}]", label, flag.takes == value ? flags.text(flag.name) : flags.is_on(flag.name) ? "1" : "0");
  }
}

}  // namespace inferometer::compat::benchmark_model
