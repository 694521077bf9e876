#include "adapters/tvm_graph/session.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "adapters/tvm_graph/devices.hpp"
#include "adapters/tvm_graph/program_cache.hpp"
#include "adapters/tvm_graph/stepper.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/tvm_graph.hpp"
#include "runtime/native_model.hpp"

namespace inferometer::tvm_graph {
namespace {

/// A graph may give some of its work to the CPU beside another device.
std::optional<std::int32_t> compiled_for(const TvmGraphModel& model) {
  auto types = model.graph.device_types;
  if (types.empty()) return model.library->device_type;
  types.erase(dlpack::cpu);
  if (types.size() > 1) fail(ErrorKind::file, "the model needs two kinds of device beside the CPU; one is supported");
  return types.empty() ? dlpack::cpu : *types.begin();
}

void note_kernels_on_cpu(const TvmGraph& graph, const Request& request, LoadLog& log) {
  const auto on_cpu = std::ranges::count(graph.calls, dlpack::cpu, &TvmGraph::Call::device_type);
  if (request.device.is_cpu() || on_cpu == 0) return;
  log.notice("cpu_fallback",
             format("The model is compiled to run {} of its {} on the CPU; the time includes those, and "
                    "the copies to and from {}. `profile` shows what they take.",
                    on_cpu, count_of(graph.calls.size(), "operator"), request.device.kind));
}

std::optional<int> configure_threads(const Api& api, int threads) {
  constexpr int big_cores = 1;
  // Releases without this function take no list either, and are sized by TVM_NUM_THREADS.
  if (!api.find_global("runtime.NumThreads")) {
    api.call_global("runtime.config_threadpool", {big_cores, threads});
    return std::nullopt;
  }
  const std::vector<Value> cpus(threads, api.call_global("runtime.String", {std::string("0")}));
  api.call_global("runtime.config_threadpool", {big_cores, threads, api.call_global("runtime.Array", cpus)});
  return api.call_global("runtime.NumThreads").slot.integer;
}

void read_from_disk(Bytes mapped) {
  constexpr std::size_t smallest_page = 4096;
  const volatile std::byte* bytes = mapped.data();
  for (std::size_t i = 0; i < mapped.size(); i += smallest_page) static_cast<void>(bytes[i] == std::byte{});
}

class GraphSession : public RuntimeSession {
 public:
  GraphSession(const Request& request, const TvmGraphModel& model, dlpack::Device device, LoadLog& log)
      : api_(log.time("library", [&] { return Api(request.library); })),
        device_(device),
        entry_(model.entry),
        pool_(log.time("library", [&] {
          return tvm::ThreadPool(api_.library(), request.threads, [this](int n) { return configure_threads(api_, n); });
        })) {
    const bool profiled = request.instruments.profile;
    const Value make_executor = profiled ? find_debug_executor_maker(api_) : find_executor_maker(api_);
    if (asynchronous()) log.time("device", [&] { open_device(api_, device_, request, log); });
    if (asynchronous()) accelerator_ = describe_accelerator(api_, device_, model.graph);
    load_module(model, log);
    if (!request.cache.empty()) load_programs(request, model, log);
    log.time("graph", [&] { create_executor(make_executor, model, profiled); });
    if (model.params) {
      log.time("params_read", [&] { read_from_disk(*model.params); });
      log.time("params_set", [&] {
        api_.call_method(executor_, "load_params", {ByteArray{model.params->data(), model.params->size()}});
        wait();
      });
    }
    run_ = api_.find_method(executor_, "run");
    if (profiled) stepper_.emplace(api_, executor_, model.graph, device_);
    find_ports(model);
  }

  std::vector<TensorInfo> inputs() const override { return entry_.inputs; }
  std::vector<TensorInfo> outputs() const override { return entry_.outputs; }

  void prepare(std::span<const Shape> shapes) override {
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const TensorInfo& input = entry_.inputs[i];
      if (shapes[i] == input.shape) continue;
      fail(ErrorKind::usage, "input '{}': expected {}, found {}. TVM's graph executor cannot resize; compile it again",
           input.name, describe(input), describe(input.dtype, shapes[i]));
    }
    for (Port& port : inputs_) point_at(port, port.own.data);
    for (Port& port : outputs_) point_at(port, port.own.data);
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    point_at(inputs_[index], inputs_[index].own.data);
    api_.copy_in(inputs_[index].own, tensor.bytes());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    return bind(inputs_[index], dlpack::cpu, memory.data());
  }
  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    return memory.size() == entry_.outputs[index].byte_size() && bind(outputs_[index], dlpack::cpu, memory.data());
  }
  bool bind_device_input(std::size_t index, void* data) override { return bind(inputs_[index], device_.type, data); }

  void launch() override {
    pool_.claim();
    if (stepper_) return stepper_->run();
    api_.invoke(run_);
  }
  void wait() override { api_.synchronize(device_); }
  bool asynchronous() const override { return device_.type != dlpack::cpu; }
  std::optional<void*> cuda_stream() const override { return tvm::cuda_stream(device_); }

  void read_output(std::size_t index, Tensor& tensor) override {
    tensor.reset(entry_.outputs[index].dtype, entry_.outputs[index].shape);
    api_.copy_out(outputs_[index].current, tensor.bytes());
  }

  void after_first_run() override {
    if (cache_to_fill_) cache_to_fill_->save(module_);
    cache_to_fill_.reset();
  }

  ReadBack read_back() const override {
    return {.version = tvm::package_version(api_.library().path()),
            .threads = pool_.read_back(),
            .cache_hit = cache_hit_,
            .accelerator = accelerator_};
  }

  void after_profiled_run() override { stepper_.value().end_run(); }
  std::vector<ProfiledRun> end_profile() override { return stepper_.value().take_runs(); }

 private:
  struct Port {
    Value handle;
    dlpack::Tensor own;  ///< A copy, because binding changes the executor's record.
    dlpack::Tensor current;
    Value redirect;  ///< set_input_zero_copy or its like; null if this port cannot be bound.
    std::int64_t index = 0;
    /// On OpenCL, `data` points at a small record of TVM's on the heap. Binding demands that it be aligned as data
    /// is, which it is only by chance, so the executor is given this copy.
    alignas(128) std::array<void*, 3> buffer_record{};
  };

  void load_module(const TvmGraphModel& model, LoadLog& log) {
    log.time("module", [&] {
      load_native_model(model.library_path, model.library->bytes,
                        [&](const std::string& path) { module_ = api_.load_module(path); });
    });
  }

  void load_programs(const Request& request, const TvmGraphModel& model, LoadLog& log) {
    const auto outcome = log.time("precompiled_programs", [&] {
      return cache_to_fill_.emplace(api_, device_, request.cache, model.library->bytes).load(module_);
    });
    cache_hit_ = outcome == ProgramCache::Outcome::loaded;
    if (*cache_hit_) cache_to_fill_.reset();
    if (outcome == ProgramCache::Outcome::refused) load_module(model, log);
  }

  void create_executor(const Value& make_executor, const TvmGraphModel& model, bool debug) {
    std::vector<dlpack::Device> devices{device_};
    if (asynchronous()) devices.emplace_back();
    if (model.library->factory) {
      std::vector<Value> arguments(devices.begin(), devices.end());
      if (debug) arguments.insert(arguments.begin(), entry_.name);
      executor_ = api_.call_method(module_, debug ? "debug_create" : entry_.name, arguments);
    } else {
      const std::string graph(model.graph_text);
      std::vector<Value> arguments{graph, module_};
      for (const dlpack::Device& device : devices) arguments.insert(arguments.end(), {device.type, device.id});
      executor_ = api_.call(make_executor, arguments);
    }
    wait();
  }

  void find_ports(const TvmGraphModel& model) {
    const auto port = [&](const char* getter, const char* binder, std::int64_t index, const TvmGraph::Value& value) {
      const Value handle = api_.call_method(executor_, getter, {index});
      // Before TVM 0.8, and on the other devices, `data` is a handle that cannot be aligned.
      const std::string kind = dlpack::device_kind(handle.tensor().device.type);
      const bool can_bind = value.stands_alone && (kind == "cpu" || kind == "cuda" || kind == "rocm" ||
                                                   (kind == "opencl" && api_.find_global("tvm.graph_executor.create")));
      return Port{handle, handle.tensor(), handle.tensor(), can_bind ? api_.find_method(executor_, binder) : Value(),
                  index};
    };
    for (const std::size_t i : model.input_arguments) {
      inputs_.push_back(port("get_input", "set_input_zero_copy", i, model.graph.arguments[i]));
    }
    for (std::size_t i = 0; i < model.graph.outputs.size(); ++i) {
      outputs_.push_back(port("get_output", "set_output_zero_copy", i, model.graph.outputs[i]));
    }
  }

  void point_at(Port& port, void* data) {
    if (data == port.own.data && data == port.current.data) return;
    dlpack::Tensor view = port.own;
    view.data = view.device.type != dlpack::opencl
                    ? data
                    : std::memcpy(port.buffer_record.data(), data, sizeof port.buffer_record);
    api_.call(port.redirect, {port.index, view});
    port.current.data = data;
  }

  bool bind(Port& port, std::int32_t device_type, void* data) {
    if (!port.redirect || port.own.device.type != device_type || data == nullptr) return false;
    try {
      point_at(port, data);
      return true;
    } catch (const Error&) {
      return false;  // TVM 0.7 to 0.9 want an alignment of 128
    }
  }

  Api api_;
  dlpack::Device device_;
  Entry entry_;
  Accelerator accelerator_;
  tvm::ThreadPool pool_;
  Value module_;
  Value executor_;
  Value run_;
  std::optional<Stepper> stepper_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::optional<ProgramCache> cache_to_fill_;
  std::optional<bool> cache_hit_;
};

}  // namespace

Value find_executor_maker(const Api& api) {
  for (const char* name : {"tvm.graph_executor.create", "tvm.graph_runtime.create"}) {
    if (Value maker = api.find_global(name)) return maker;
  }
  fail(ErrorKind::unavailable, "cannot drive {}: it has no graph executor, whose last release is TVM 0.19",
       api.library().path().string());
}

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  const TvmGraphModel model(request.model.files);
  model.library->elf.require_native();
  const dlpack::Device device = tvm::choose_device(request, compiled_for(model));
  if (!request.cache.empty() && request.device.kind != "opencl") {
    fail(ErrorKind::unavailable, "tvm-graph caches only OpenCL programs, but the device is {}. Leave out --cache",
         request.device.kind);
  }
  note_kernels_on_cpu(model.graph, request, log);
  tvm::note_unused_threads(request, model.library->elf, log);
  return std::make_unique<GraphSession>(request, model, device, log);
}

}  // namespace inferometer::tvm_graph
