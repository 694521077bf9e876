#include "adapters/tvm_relax/session.hpp"

#include <algorithm>

#include "adapters/tvm_relax/api.hpp"
#include "adapters/tvm_relax/instrument.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/tvm_relax.hpp"
#include "runtime/native_model.hpp"

namespace inferometer::tvm_relax {
namespace {

int configure_threads(const Api& api, int threads) {
  constexpr int big_cores = 1;
  const std::string any_cpu = "0";
  const Value cpus = api.call(api.global("ffi.Array"), std::vector<Any>(threads, any_cpu));
  api.call(api.global("runtime.config_threadpool"), {big_cores, threads, *cpus});
  return api.call(api.global("runtime.NumThreads"))->integer;
}

std::vector<std::string> runnable_entries(const TvmRelaxModel& model) {
  std::vector<std::string> names;
  for (const RelaxFunction& function : model.functions) {
    if (model.can_feed(function)) names.push_back(function.name);
  }
  return names;
}

/// The VM would refuse such shapes too, but only in the run, and as a failure of its own.
void check_shapes(const std::vector<TensorInfo>& inputs, std::span<const Shape> shapes) {
  std::map<std::string, std::int64_t> named_sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorInfo& input = inputs[i];
    if (!fits(input, shapes[i])) {
      fail(ErrorKind::usage, "input '{}': expected {}, found {}. Only a symbolic size can change; compile it again",
           input.name, describe(input), describe(input.dtype, shapes[i]));
    }
    for (std::size_t axis = 0; axis < input.dim_names.size(); ++axis) {
      if (input.dim_names[axis].empty()) continue;
      const std::int64_t size = shapes[i][axis];
      const auto& [name, earlier] = *named_sizes.try_emplace(input.dim_names[axis], size).first;
      if (earlier != size) {
        fail(ErrorKind::usage, "input '{}': '{}' is {} here, but {} before. Give it one size", input.name, name, size,
             earlier);
      }
    }
  }
}

class RelaxSession : public RuntimeSession {
 public:
  RelaxSession(const Request& request, const TvmRelaxModel& model, dlpack::Device device, LoadLog& log)
      : function_(model.function(request.entry)),
        entries_(runnable_entries(model)),
        inputs_(model.inputs(function_)),
        api_(log.time("library", [&] { return Api(request.library); })),
        device_(device),
        pool_(log.time("library", [&] {
          tvm::open_add_on(api_.library(), "extra");  // sorting, and other operators that are not generated
          return tvm::ThreadPool(api_.library(), request.threads, [this](int n) { return configure_threads(api_, n); });
        })) {
    if (asynchronous()) log.time("device", [&] { open_device(request); });
    log.time("module", [&] {
      load_native_model(request.model.file(), model.library.bytes(), [&](const std::string& path) {
        // ffi.ModuleLoadFromFile would go by the file's extension.
        module_ = api_.call(api_.global("ffi.Module.load_from_file.so"), {path, std::string("so")});
      });
    });
    log.time("vm", [&] { create_vm(); });
    arguments_.resize(function_.parameters.size());
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto weight = model.weights.find(function_.parameters[i].name);
      if (weight == model.weights.end()) {
        ports_.push_back({.argument = i});
      } else {
        log.time("params_set", [&] { set_weight(i, weight->second); });
      }
    }
    outputs_ = name_relax_outputs(function_.outputs ? *function_.outputs : outputs_of_trial_run(log));
    if (request.instruments.profile) {
      instrument_.emplace(api_, vm_, [this] {
        if (asynchronous()) wait();
      });
    }
  }

  std::vector<TensorInfo> inputs() const override { return inputs_; }
  std::vector<TensorInfo> outputs() const override { return outputs_; }
  std::vector<std::string> entries() const override { return entries_; }

  void prepare(std::span<const Shape> shapes) override {
    check_shapes(inputs_, shapes);
    forget_result();
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      ports_[i].bound = {};
      ports_[i].own = allocate(api_.data_type(inputs_[i].dtype), shapes[i]);
      arguments_[ports_[i].argument] = *ports_[i].own;
    }
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    arguments_[ports_[index].argument] = *ports_[index].own;
    copy(copy_in_, *ports_[index].own, tensor.bytes());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    return !asynchronous() && bind_device_input(index, memory.data());
  }

  bool bind_device_input(std::size_t index, void* data) override {
    Port& port = ports_[index];
    dlpack::Tensor view = port.own->tensor();
    view.data = data;
    port.bound = api_.wrap(view);
    arguments_[port.argument] = *port.bound;
    return true;
  }

  /// A function that works in place returns its parameter.
  bool overwrites_inputs() const override { return function_.returns_parameter; }

  void launch() override {
    if (instrument_) instrument_->begin_run();
    pool_.claim();
    results_.clear();
    result_ = api_.call(entry_, arguments_);
  }

  void wait() override {
    constexpr std::int64_t default_stream = 0;
    api_.call(synchronize_, {device_, default_stream});
  }
  bool asynchronous() const override { return device_.type != dlpack::cpu; }
  std::optional<void*> cuda_stream() const override { return tvm::cuda_stream(device_); }

  void read_output(std::size_t index, Tensor& tensor) override {
    if (results_.empty()) flatten(*result_);
    const Any& output = results_.at(index);
    tensor.reset(outputs_[index].dtype, output.tensor().sizes());
    copy(copy_out_, output, tensor.bytes());
  }

  ReadBack read_back() const override {
    ReadBack facts{.version = tvm::package_version(api_.library().path()), .threads = pool_.read_back()};
    if (const auto& kernels = function_.kernels) {
      facts.accelerator = {.device_operators = kernels->on_first_device, .cpu_operators = kernels->on_host};
    }
    return facts;
  }

  void after_profiled_run() override { instrument_.value().end_run(); }
  std::vector<ProfiledRun> end_profile() override { return instrument_.value().take_runs(); }

 private:
  struct Port {
    std::size_t argument = 0;
    Value own;
    Value bound;
  };

  void open_device(const Request& request) {
    tvm::prepare_device(request.library, request.device);
    if (!api_.open_back_end(request.device.kind)) tvm::refuse_absent_back_end(request);
    if (!api_.device_exists(device_)) tvm::refuse_absent_device(request);
    wait();  // makes the context, which would otherwise count towards a later phase
  }

  void create_vm() {
    constexpr int pooled_allocator = 2;
    vm_ = api_.call(api_.method(module_, "vm_load_executable"));
    std::vector<Any> devices{device_.type, device_.id, pooled_allocator};
    // Shapes are computed on the last device, which must be the CPU.
    if (asynchronous()) devices.insert(devices.end(), {dlpack::cpu, std::int64_t{0}, pooled_allocator});
    api_.call(api_.method(vm_, "vm_initialization"), devices);
    entry_ = api_.method(vm_, function_.name);
    wait();
  }

  void set_weight(std::size_t argument, const TvmWeight& weight) {
    weights_.push_back(allocate(weight.type, weight.shape));
    copy(copy_in_, *weights_.back(), weight.data);
    arguments_[argument] = *weights_.back();
  }

  Value allocate(dlpack::DataType type, const Shape& shape) const {
    const Value sizes = api_.call(api_.global("ffi.Shape"), std::vector<Any>(shape.begin(), shape.end()));
    return api_.call(api_.global("runtime.TVMTensorAllocWithScope"), {*sizes, type, device_, Any()});
  }

  /// In either direction, and waits for the device.
  void copy(const Value& copier, const Any& tensor, Bytes host) const {
    if (!host.empty()) api_.call(copier, {tensor, {pointer_index, host.data()}, std::ssize(host)});
  }

  void forget_result() {
    results_.clear();
    result_ = {};
  }

  /// The items stay alive in `result_`.
  void flatten(const Any& value) {
    if (value.type == tensor_index) return results_.push_back(value);
    if (value.type != array_index) {
      fail(ErrorKind::file, "'{}' returns something other than tensors, which is not supported", function_.name);
    }
    const std::int64_t size = api_.call(array_size_, {value})->integer;
    for (std::int64_t i = 0; i < size; ++i) flatten(*api_.call(array_item_, {value, i}));
  }

  std::vector<TensorInfo> outputs_of_trial_run(LoadLog& log) {
    log.notice("trial_run", format("Only a run shows what '{}' returns, so loading includes one on zeros, and the "
                                   "first run that is reported is not cold.",
                                   function_.name));
    log.time("trial_run", [&] {
      std::vector<Shape> shapes;
      for (const TensorInfo& input : inputs_) std::ranges::replace(shapes.emplace_back(input.shape), open_size, 1);
      prepare(shapes);
      for (std::size_t i = 0; i < shapes.size(); ++i) write_input(i, Tensor(inputs_[i].dtype, shapes[i]));
      launch();
      wait();
    });
    flatten(*result_);
    std::vector<TensorInfo> outputs;
    for (const Any& result : results_) {
      const dlpack::Tensor& tensor = result.tensor();
      const auto dtype = to_dtype(tensor.type);
      if (!dtype) fail(ErrorKind::file, "an output has the type {}, which is not supported", to_string(tensor.type));
      outputs.push_back({.dtype = *dtype, .shape = Shape(tensor.rank, open_size)});
    }
    return outputs;
  }

  RelaxFunction function_;
  std::vector<std::string> entries_;
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;

  Api api_;
  dlpack::Device device_;
  tvm::ThreadPool pool_;
  Value synchronize_ = api_.global("runtime.Device_StreamSync");
  Value copy_in_ = api_.global("runtime.TVMTensorCopyFromBytes");
  Value copy_out_ = api_.global("runtime.TVMTensorCopyToBytes");
  Value array_size_ = api_.global("ffi.ArraySize");
  Value array_item_ = api_.global("ffi.ArrayGetItem");
  std::optional<Instrument> instrument_;

  // Results may hold code of the module's, so they are declared after it and freed before it.
  Value module_;
  Value vm_;
  Value entry_;
  std::vector<Value> weights_;
  std::vector<Port> ports_;
  std::vector<Any> arguments_;
  Value result_;
  std::vector<Any> results_;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  const TvmRelaxModel model(request.model.files);
  model.elf.require_native();
  const dlpack::Device device = tvm::choose_device(request, model.device_type);
  if (model.has_cuda_source) {
    fail(ErrorKind::file,
         "the model holds its CUDA kernels as source, which TVM compiles only from Python. Compile and "
         "export it on a machine with an NVIDIA driver and nvcc");
  }
  tvm::note_unused_threads(request, model.elf, log);
  return std::make_unique<RelaxSession>(request, model, device, log);
}

}  // namespace inferometer::tvm_relax
