// Compiled by `runtimes install` against the wheel's headers. Its neighbours are headers, so that it compiles once.

#include "runtime/plugin.hpp"

#include <algorithm>
#include <array>

#include "core/shape.hpp"
#include "dim_order.hpp"
#include "spec.hpp"
#include "state_memory.hpp"
#include "tracer.hpp"
#include "vendor.hpp"

namespace inferometer {
namespace {

using namespace vendor;

/// No call gives the version, so it comes from the wheel's version.py.
std::string version_of(const fs::path& library) {
  for (const std::string& line : split(read_text_or_empty(library.parent_path() / "../version.py"), '\n')) {
    const auto parts = split(line, '"');
    if (line.starts_with("__version__") && parts.size() == 3) return parts[1];
  }
  return "";
}

std::vector<std::string> weight_files(const Model& model) {
  std::vector<std::string> paths;
  for (const ModelFile& file : model.files) {
    if (file.role == "weights") paths.push_back(file.path);
  }
  return paths;
}

// Module runs a method only by name and returns a new vector of outputs, neither of which belongs inside the clock.
// These two deprecated calls are the only way to the method itself, and to the constants that it takes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
Method* load_method(Module& module, const std::string& name) {
  return value_of(module.method(name), format("load the method '{}'", name));
}
EValue exported_input(const Method& method, std::size_t position) { return method.get_input(position); }
#pragma GCC diagnostic pop

class ExecuTorchSession final : public RuntimeSession {
 public:
  ExecuTorchSession(const Request& request, LoadLog& log)
      : request_(request),
        entry_(*request.model.entry(request.entry)),
        lease_(log.time("library", [&] { return std::make_unique<PoolLease>(request.threads); })),
        module_(request.model.file().string(), weight_files(request.model), Module::LoadMode::File,
                request.instruments.profile ? std::make_unique<Tracer>() : nullptr),
        tracer_(static_cast<Tracer*>(module_.event_tracer())) {
    if (lease_->takes_turns()) {
      log.notice("threads_shared",
                 "ExecuTorch's sessions take turns on one pool of threads, so they wait for each other. With "
                 "--threads 1 they run at once.");
    }
    log.time("read", [&] {
      check(module_.load(executorch::runtime::Program::Verification::InternalConsistency), "read the program");
    });
    log.time("compile", [&] {
      if (entry_.keeps_state) load_into_own_memory();
      method_ = load_method(module_, entry_.name);
      find_inputs();
      find_outputs();
    });
  }

  std::vector<TensorInfo> inputs() const override { return entry_.inputs; }
  std::vector<TensorInfo> outputs() const override { return entry_.outputs; }

  void prepare(std::span<const Shape> shapes) override {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const TensorInfo& declared = entry_.inputs[i];
      // ExecuTorch bounds only the number of elements, and would let one axis grow as another shrinks.
      const bool within = std::ranges::equal(shapes[i], declared.shape, std::less_equal{});
      inputs_[i].sizes.assign(shapes[i].begin(), shapes[i].end());
      if (!within || !accepts_sizes(inputs_[i])) {
        fail(ErrorKind::usage, "input '{}' was exported {} {}, so it cannot be {}. Export it again with dynamic_shapes",
             declared.name, is_dynamic(inputs_[i]) ? "with the upper bound" : "with the fixed shape",
             describe(declared), describe(declared.dtype, shapes[i]));
      }
    }
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    Input& input = inputs_[index];
    auto* data = const_cast<std::byte*>(tensor.bytes().data());  // set_input only reads it
    if (input.staging) {
      data = input.staging->bytes().data();
      copy_to_order(tensor, input.order, data);
    }
    const auto target = exported_input(*method_, input.position).toTensor();
    TensorImpl source(target.scalar_type(), std::ssize(input.sizes), input.sizes.data(), data, input.order.data());
    check(method_->set_input(executorch::aten::Tensor(&source), input.position), "set an input");
  }

  // The memory plan reuses an input's space for later results.
  bool overwrites_inputs() const override { return true; }

  bool reset_state() override {
    state_->restore();
    return true;
  }

  void launch() override {
    if (tracer_ != nullptr) tracer_->begin_run();
    check(lease_->execute(*method_), "run the method");
  }

  void read_output(std::size_t index, Tensor& tensor) override {
    const EValue& value = method_->get_output(outputs_[index].position);
    const DType dtype = entry_.outputs[index].dtype;
    if (value.isTensor()) {
      const auto& output = value.toTensor();
      std::array<std::int64_t, max_rank> shape{};
      std::ranges::copy(output.sizes(), shape.begin());
      tensor.reset(dtype, std::span(shape).first(output.dim()));
      copy_from_order(output.const_data_ptr<std::byte>(), {output.dim_order().data(), output.dim_order().size()},
                      tensor);
      return;
    }
    tensor.reset(dtype, {});
    if (value.isInt()) tensor.values<std::int64_t>()[0] = value.toInt();
    if (value.isDouble()) tensor.values<double>()[0] = value.toDouble();
    if (value.isBool()) tensor.values<bool>()[0] = value.toBool();
  }

  ReadBack read_back() const override {
    return {.version = version_of(request_.library), .threads = PoolLease::threads()};
  }

  void after_profiled_run() override { tracer_->end_run(); }
  std::vector<ProfiledRun> end_profile() override { return tracer_->take_runs(); }

 private:
  struct Input {
    std::size_t position;
    std::vector<std::uint8_t> order;
    std::vector<std::int32_t> sizes;
    std::optional<Tensor> staging;  ///< For data that must be reordered, or that the method has no memory for.
  };
  struct Output {
    std::size_t position;
    Tensor memory;  ///< Empty if the method has its own.
  };

  static Tensor raw_memory(std::size_t size) { return {DType::uint8, {static_cast<std::int64_t>(size)}}; }

  bool is_dynamic(const Input& input) const {
    const auto dynamism = exported_input(*method_, input.position).toTensor().shape_dynamism();
    return dynamism != executorch::aten::TensorShapeDynamism::STATIC;
  }

  bool accepts_sizes(const Input& input) const {
    return is_dynamic(input) ||
           std::ranges::equal(input.sizes, exported_input(*method_, input.position).toTensor().sizes());
  }

  void load_into_own_memory() {
    state_.emplace(value_of(module_.method_meta(entry_.name), "describe the method"));
    check(module_.load_method(entry_.name, state_->allocator()), format("load the method '{}'", entry_.name));
    state_->remember(entry_.state_memory);
  }

  void find_inputs() {
    for (std::size_t position = 0; position < method_->inputs_size(); ++position) {
      const EValue exported = exported_input(*method_, position);
      if (!exported.isTensor()) {
        // Any other argument is a constant, which must be given the value that it had at export.
        check(method_->set_input(exported, position), "set a constant argument");
        continue;
      }
      const auto meta = value_of(method_->method_meta().input_tensor_meta(position), "describe an input");
      Input& input = inputs_.emplace_back(Input{position, {meta.dim_order().begin(), meta.dim_order().end()}});
      if (!meta.is_memory_planned() || !std::ranges::is_sorted(input.order)) input.staging = raw_memory(meta.nbytes());
    }
  }

  void find_outputs() {
    for (std::size_t position = 0; position < method_->outputs_size(); ++position) {
      const EValue& value = method_->get_output(position);
      if (!value.isTensor() && !value.isScalar()) continue;
      Output& output = outputs_.emplace_back(Output{position});
      if (!value.isTensor()) continue;
      const auto meta = value_of(method_->method_meta().output_tensor_meta(position), "describe an output");
      if (meta.is_memory_planned() || value.toTensor().const_data_ptr() != nullptr) continue;
      output.memory = raw_memory(meta.nbytes());
      check(method_->set_output_data_ptr(output.memory.bytes().data(), meta.nbytes(), position), "place an output");
    }
  }

  const Request& request_;
  const Entry& entry_;
  std::unique_ptr<PoolLease> lease_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::optional<StateMemory> state_;
  Module module_;
  Tracer* tracer_;  ///< The module's; null unless profiled.
  Method* method_ = nullptr;
};

class ExecuTorch final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return executorch_spec(); }

  LibraryFacts probe(const fs::path& library) const override { return {version_of(library), {"cpu"}}; }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    log.time("library", start_runtime);
    return std::make_unique<ExecuTorchSession>(request, log);
  }
};

}  // namespace
}  // namespace inferometer

INFEROMETER_PLUGIN(inferometer::ExecuTorch)
