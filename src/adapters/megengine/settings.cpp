#include "adapters/megengine/settings.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::megengine {
namespace {

#if defined(__aarch64__)
constexpr std::string_view this_cpu = "an Arm CPU";
bool onednn_works() { return true; }
#else
constexpr std::string_view this_cpu = "an x86 CPU";
/// With AVX-512, MegEngine's oneDNN counts the cores in a way that only Intel's CPUs answer, and then exits or hangs.
bool onednn_works() { return __builtin_cpu_is("intel") || !__builtin_cpu_supports("avx512f"); }
#endif

struct LayoutChoice {
  std::string_view name;
  int Options::* flag;
  std::string_view made_for;
};

constexpr std::array<LayoutChoice, 6> layouts{{
    {"nchw88", &Options::enable_nchw88, "an x86 CPU"},
    {"nchw44", &Options::enable_nchw44, "an Arm CPU"},
    {"nchw44_dot", &Options::enable_nchw44_dot, "an Arm CPU"},
    {"nchw4", &Options::enable_nchw4, "CUDA"},
    {"nchw32", &Options::enable_nchw32, "CUDA"},
    {"nchw64", &Options::enable_nchw64, "CUDA"},
}};

/// The runtime moves only a graph that was dumped for any device. Others keep their device and its one thread.
void check_stored_device(const Request& request, const std::vector<MgeTensor>& inputs) {
  for (const MgeTensor& input : inputs) {
    const bool fits = request.device.is_cpu() ? input.device.starts_with("cpu") && request.threads == 1
                                              : input.device.starts_with("gpu");
    if (fits || input.device.starts_with("xpu")) continue;
    fail(ErrorKind::unavailable,
         "the model ties input '{}' to the device '{}', so MegEngine would not run it on {} with {}. "
         "Dump it again with the default device, xpux",
         input.name, input.device, to_string(request.device), count_of(request.threads, "thread"));
  }
}

void choose_cuda(const Api& api, const Request& request, Settings& settings) {
  require_one_thread(request);
  if (!request.is_on("in_place")) fail(ErrorKind::usage, "option in_place applies only to --device cpu");
  if (settings.records()) fail(ErrorKind::usage, "option record applies only to --device cpu");
  if (const std::size_t count = api.cuda_device_count(); std::cmp_greater_equal(request.device.index, count)) {
    fail(ErrorKind::unavailable, "there is no {}: MegEngine finds {}. Check the driver, or use --device cpu",
         to_string(request.device), count_of(count, "CUDA device"));
  }
  settings.config.device_type = DeviceType::cuda;
  settings.config.device_id = request.device.index;
  settings.tensorrt = request.is_on("tensorrt");
}

void choose_layout(const Request& request, Settings& settings, LoadLog& log) {
  const std::string& name = request.option("layout");
  if ((name == "global" || name == "nchw88") && settings.is_cpu() && !onednn_works()) {
    fail(ErrorKind::unavailable,
         "option layout: {} needs MegEngine's oneDNN, which fails on AMD's CPUs with AVX-512. Keep the stored layout",
         name);
  }
  if (name == "global") {
    settings.global_layout = true;
    log.notice("layout_may_be_wrong",
               "MegEngine's global layout transform can give wrong outputs with no error, and differently at each "
               "load. Check the outputs of every load, or choose a fixed layout");
  }
  const auto choice = std::ranges::find(layouts, name, &LayoutChoice::name);
  if (choice == layouts.end()) return;
  // The runtime accepts a layout of the other kind of device, and leaves the graph as it is.
  if ((choice->made_for == "CUDA") == settings.is_cpu()) {
    fail(ErrorKind::usage, "option layout: {} is made for {}, and does not apply to --device {}", name,
         choice->made_for, to_string(request.device));
  }
  if (settings.is_cpu() && choice->made_for != this_cpu) {
    log.notice("layout_for_other_cpu",
               format("the layout {} is made for {}, and this is {}, so its time says nothing of the former. Measure "
                      "it there",
                      name, choice->made_for, this_cpu));
  }
  settings.config.options.*choice->flag = 1;
}

unsigned choose_policy(const Request& request) {
  const std::string& fast_run = request.option("fast_run");
  if (fast_run == "full") return policy::timed;
  if (fast_run == "on" || (fast_run == "auto" && !request.cache.empty())) return policy::timed | policy::optimised;
  const bool has_file = find_part(request, "algorithms").has_value();
  if (!request.cache.empty() || (has_file && fast_run == "off")) {
    fail(ErrorKind::usage, "MegEngine's cache holds only the choices of fast-run. Leave out fast_run=off or {}",
         has_file ? "--part algorithms" : "--cache");
  }
  // With both bits, the runtime looks its choices up and times nothing.
  return has_file ? policy::timed | policy::heuristic : 0;
}

void choose_algorithms(const Request& request, Settings& settings) {
  settings.policy = choose_policy(request);
  settings.shared_batch = parse_number<unsigned>(request.option("shared_batch")).value_or(0);
  if (settings.shared_batch != 0 && settings.policy == 0) {
    fail(ErrorKind::usage, "option shared_batch applies only to fast-run. Add the option fast_run=on");
  }
  if (const std::string& reproducible = request.option("reproducible"); reproducible != "off") {
    settings.policy = (settings.policy != 0 ? settings.policy : policy::heuristic) | policy::reproducible;
    settings.equal_between_batches = reproducible == "batches";
  }
  settings.workspace_limit = parse_number<std::size_t>(request.option("workspace_limit"));
}

void choose_graph_options(const Request& request, Settings& settings) {
  Options& options = settings.config.options;
  options.weight_preprocess = request.is_on("weight_preprocess") ? 1 : 0;
  options.fuse_preprocess = request.is_on("fuse_preprocess") ? 1 : 0;
  options.const_shape = request.is_on("const_shape") ? 1 : 0;
  options.jit_level = request.is_on("jit") ? 1 : 0;
  options.comp_node_seq_record_level = std::stoi(request.option("record"));
  settings.fake_first = request.is_on("fake_first");
  options.fake_next_exec = settings.fake_first ? 1 : 0;
  // Both of these record with no real run, in which there is nothing to check; the runtime insists.
  const bool frees_graph = options.comp_node_seq_record_level == 2;
  if (request.option("sanity_check") == "off" || frees_graph || (settings.fake_first && settings.records())) {
    options.var_sanity_check_first_run = 0;
  }
  if (settings.fake_first && request.option("layout") != "stored") {
    fail(ErrorKind::usage,
         "with fake_first, MegEngine would only pretend to convert the weights to another layout. Leave one out");
  }
  if (frees_graph && (settings.fake_first || settings.workspace_limit)) {
    fail(ErrorKind::usage, "record=2 compiles and frees the graph as it loads, too early for {}. Use record=1",
         settings.fake_first ? "fake_first" : "workspace_limit");
  }
}

}  // namespace

std::vector<OptionSpec> declared_options() {
  std::vector<std::string> layout_names = names_of(layouts);
  layout_names.insert(layout_names.begin(), "stored");
  layout_names.emplace_back("global");
  return {
      {"in_place", {"on", "off"}, "Compute on the calling thread instead of a worker thread"},
      {"fast_run",
       {"auto", "on", "off", "full"},
       "Choose algorithms by timing the optimised ones, or all (full); auto is on with --cache"},
      {"layout", layout_names, "The layout of convolutions; global chooses by timing, and can give wrong outputs",
       true},
      {"weight_preprocess", {"off", "on"}, "Transform weights once instead of in each run", true},
      {"record", {"0", "1", "2"}, "Record the kernel calls and replay them; 2 also frees the graph", true},
      {"reproducible",
       {"off", "on", "batches"},
       "Use only deterministic algorithms; batches also makes equal inputs in a batch give equal bits"},
      {.name = "shared_batch",
       .values = {"0"},
       .help = "The batch size that fast-run times with, whatever the real one",
       .number = NumberRange{0, UINT32_MAX}},
      {.name = "workspace_limit",
       .values = {"none"},
       .help = "The most bytes of workspace that an algorithm may need",
       .number = NumberRange{}},
      {"const_shape", {"off", "on"}, "Take shapes for constants, which saves memory"},
      {"sanity_check", {"auto", "off"}, "Check the graph's memory in the first run"},
      {"fake_first", {"off", "on"}, "Set up in a run that computes nothing, as part of loading"},
      {"fuse_preprocess", {"off", "on"}, "Fuse the casts, padding and transposes that follow an input"},
      {"jit", {"off", "on"}, "With --device cuda, fuse and compile element-wise operators"},
      {"tensorrt", {"off", "on"}, "With --device cuda, hand operators to TensorRT"},
  };
}

std::optional<fs::path> find_part(const Request& request, std::string_view role) {
  return request.model.has_file(role) ? std::optional(request.model.file(role)) : std::nullopt;
}

Settings settle(const Api& api, const Request& request, const std::vector<MgeTensor>& inputs, LoadLog& log) {
  require_main_entry(request);
  check_stored_device(request, inputs);
  Settings settings{.config = *api.default_config()};
  choose_algorithms(request, settings);
  choose_graph_options(request, settings);

  if (request.device.is_cpu()) {
    if (request.is_on("tensorrt") || find_part(request, "engines") || request.instruments.dumps.contains("engines")) {
      fail(ErrorKind::usage, "TensorRT and its engines apply only to --device cuda");
    }
    if (request.is_on("jit")) {
      fail(ErrorKind::unavailable, "MegEngine's package has a JIT compiler only for --device cuda. Leave out jit");
    }
    settings.config.device_type = DeviceType::cpu;
    settings.cpu_threads = request.threads;
    settings.in_place = request.is_on("in_place");
  } else {
    choose_cuda(api, request, settings);
  }
  choose_layout(request, settings, log);
  return settings;
}

}  // namespace inferometer::megengine
