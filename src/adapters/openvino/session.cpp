#include "adapters/openvino/session.hpp"

#include <algorithm>

#include "adapters/openvino/call.hpp"
#include "adapters/openvino/compiler.hpp"
#include "adapters/openvino/counters.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/denormals.hpp"
#include "runtime/sealed_cache.hpp"

namespace inferometer::ov {
namespace {

const char* weights_path(const Model& model) {
  return model.format == "openvino-ir" && model.has_file("weights") ? model.file("weights").c_str() : nullptr;
}

/// OpenVINO keeps the file's order of inputs and outputs, but neither their quantisation nor, always, their names.
/// So the file's entry describes them, and they are found by position.
class OpenVinoSession final : public RuntimeSession {
 public:
  OpenVinoSession(const Request& request, LoadLog& log)
      : request_(request),
        log_(log),
        entry_(*request.model.entry(request.entry)),
        api_(log.time("library", [&] { return Api(request.library); })),
        core_(log.time("library", [&] { return api_.make_core(); })),
        compiler_(log.time("library", [&] { return Compiler(api_, *core_, request, log); })),
        graph_(log.time("read",
                        [&] {
                          return api_.make("read the model", api_.graph_free, api_.read_model, core_.get(),
                                           request.model.file().c_str(), weights_path(request.model));
                        })),
        input_types_(match_ports(entry_.inputs, "input", api_.input_count, api_.input_port)),
        output_types_(match_ports(describe_untyped_outputs(), "output", api_.output_count, api_.output_port)) {
    if (request.generates && request.is_on("reshape")) {
      fail(ErrorKind::usage, "option reshape=on: a language model's shapes change with every token. Leave it out");
    }
    if (entry_.keeps_state && request.is_on("reshape")) {
      fail(ErrorKind::usage,
           "option reshape=on: the model keeps state, which compiling again would lose. Leave it out");
    }
    if (!request.cache.empty()) log.time("cache", [&] { cache_.emplace(cache_folder(request), "*", log); });
  }

  std::vector<TensorInfo> inputs() const override { return entry_.inputs; }
  std::vector<TensorInfo> outputs() const override { return entry_.outputs; }

  void expect_changing_shapes() override { shapes_change_ = true; }

  std::unique_ptr<GraphCall> open_call(std::span<const std::size_t> /*wanted*/) override {
    if (request_.device.kind == "npu") {
      fail(ErrorKind::unavailable, "an NPU takes no open sizes, so it cannot generate tokens. Use --device cpu or gpu");
    }
    const DenormalScope scope(flush_denormals_);
    if (!calls_) {
      log_.time("compile", [&] { compile_for_calls(); });
      if (cache_) log_.time("cache", [&] { cache_->seal_new_files(); });
      calls_.emplace(CallContext{api_, *compiled_, input_types_, flush_denormals_, entry_.keeps_state});
    }
    return log_.time("compile", [&] { return open_request_call(*calls_); });
  }

  void prepare(std::span<const Shape> shapes) override {
    // Compiling sets this thread's handling of denormals and leaves it so, unless the cache spares it that.
    const DenormalScope scope(flush_denormals_);
    bool compiles = false;
    log_.time("compile", [&] {
      inputs_.clear();
      if (needs_exact(shapes)) reshape(shapes);
      compiles = !compiled_;
      if (compiles) compile();
      // The request holds the model's state, so it is replaced only to make it let go of the caller's memory.
      if (!infer_request_ || std::exchange(has_bound_, false)) {
        infer_request_ = api_.make("make a request", api_.request_free, api_.request_create, compiled_.get());
      }
      for (std::size_t i = 0; i < shapes.size(); ++i) inputs_.push_back(make_input(i, shapes[i]));
    });
    if (cache_ && compiles) log_.time("cache", [&] { cache_->seal_new_files(); });
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    Input& input = inputs_[index];
    if (std::exchange(input.bound, false)) {
      api_.check(api_.set_input(infer_request_.get(), index, input.buffer.get()), "set an input");
    }
    copy_bytes(tensor.bytes(), input.data);
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    if (!can_bind(memory)) return false;
    const auto buffer = wrap(input_types_[index], inputs_[index].shape, memory);
    api_.check(api_.set_input(infer_request_.get(), index, buffer.get()), "bind an input");
    return has_bound_ = inputs_[index].bound = true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    if (!can_bind(memory)) return false;
    const auto port = api_.make("find an output", api_.port_free, api_.compiled_output, compiled_.get(), index);
    const auto shape = api_.fixed_shape(*port);
    if (!shape || byte_count(entry_.outputs[index].dtype, *shape) != memory.size()) return false;
    const auto buffer = wrap(output_types_[index], *shape, memory);
    api_.check(api_.set_output(infer_request_.get(), index, buffer.get()), "bind an output");
    return has_bound_ = true;
  }

  bool reset_state() override {
    if (!infer_request_) return true;
    if (!api_.try_reset(*infer_request_)) return false;
    holds_state_ = false;
    return true;
  }

  // It returns when the device has finished, on the GPU and NPU too.
  void launch() override {
    const DenormalScope scope(flush_denormals_);
    holds_state_ = entry_.keeps_state;
    api_.check(api_.infer(infer_request_.get()), "run the model");
  }

  void read_output(std::size_t index, Tensor& tensor) override {
    const auto buffer = api_.make("give an output", api_.buffer_free, api_.get_output, infer_request_.get(), index);
    api_.read_shape(*buffer, output_shape_);
    tensor.reset(entry_.outputs[index].dtype, output_shape_);
    if (tensor.size() != 0) std::copy_n(data_of(*buffer), tensor.bytes().size(), tensor.bytes().data());
  }

  ReadBack read_back() const override {
    if (!compiled_) return {.version = api_.version()};
    ReadBack facts = compiler_.read_back(*compiled_);
    facts.options["reshape"] = is_exact_ ? "on" : "off";
    return facts;
  }

  void after_profiled_run() override {
    const std::int64_t runs = calls_ ? std::exchange(calls_->runs, 0) : 1;
    if (runs == 0) return;
    profile_.resize(profile_.size() + runs);
    profile_.back() = counters_.value().read(api_, *(calls_ ? calls_->latest : infer_request_.get()), runs);
  }

  std::vector<ProfiledRun> end_profile() override { return std::move(profile_); }

 private:
  struct Input {
    Shape shape;
    Owned<Buffer> buffer;  ///< The request's own, in memory that suits the device.
    std::byte* data;
    bool bound = false;
  };

  void compile() {
    compiled_ = compiler_.compile(*graph_);
    counters_.emplace(request_.device.kind != "npu");
  }

  /// One branch of Optimum's merged decoder gives empty constants, and OpenVINO reads those as scalars.
  void compile_for_calls() try { compile(); } catch (const Error& error) {
    if (!mentions(error.what(), {"if operation with dynamic rank"})) throw;
    fail(ErrorKind::unavailable,
         "{}. Put the split decoder_model and decoder_with_past_model in the folder, or use --runtime onnxruntime",
         error.what());
  }

  /// Only a new request lets go of bound memory, and it would not have the model's state.
  bool can_bind(std::span<std::byte> memory) const {
    return request_.device.is_cpu() && !memory.empty() && !entry_.keeps_state;
  }

  /// Adds to the entry the outputs whose type the file leaves out, and returns them all.
  const std::vector<TensorInfo>& describe_untyped_outputs() {
    for (const auto& [position, name] : entry_.untyped_outputs) {
      const auto port = api_.make("describe the model", api_.port_free, api_.output_port, graph_.get(), position);
      ElementType type{};
      api_.check(api_.port_type(port.get(), &type), "describe the model");
      const auto dtype = dtype_of(type);
      if (!dtype) fail(ErrorKind::file, "output '{}' has no element type. Declare it in the model", name);
      const auto place = entry_.outputs.begin() +
                         std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(position), std::ssize(entry_.outputs));
      entry_.outputs.insert(place, {.name = name, .dtype = *dtype, .rank_known = false});
    }
    return entry_.outputs;
  }

  /// The element type of each port, which must be the file's.
  std::vector<ElementType> match_ports(const std::vector<TensorInfo>& declared, std::string_view role,
                                       decltype(Api::input_count) get_count, decltype(Api::input_port) get_port) const {
    std::size_t count = 0;
    api_.check(get_count(graph_.get(), &count), "describe the model");
    if (count != declared.size()) {
      fail(ErrorKind::runtime, "the file has {}, but OpenVINO made {} of them", count_of(declared.size(), role), count);
    }
    std::vector<ElementType> types(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto port = api_.make("describe the model", api_.port_free, get_port, graph_.get(), i);
      api_.check(api_.port_type(port.get(), &types[i]), "describe the model");
      if (const auto dtype = dtype_of(types[i]); dtype != declared[i].dtype) {
        fail(ErrorKind::unavailable, "{} '{}' is {}, which OpenVINO's C API {}. Use another runtime", role,
             declared[i].name, describe(declared[i]),
             dtype ? format("turns into {}", to_string(*dtype)) : "cannot carry");
      }
    }
    return types;
  }

  /// Whether to compile for these very shapes, and not for the open sizes that the file declares.
  bool needs_exact(std::span<const Shape> shapes) {
    const std::string& choice = request_.option("reshape");
    if (choice == "off") {
      require_declared_shapes(shapes);
      return false;
    }
    // An NPU takes no open sizes.
    const bool prefers_open =
        choice == "auto" && (shapes_change_ || entry_.keeps_state) && request_.device.kind != "npu";
    const auto is_declared = [](const TensorInfo& input, const Shape& shape) { return fits(input, shape); };
    return is_exact_ |= !prefers_open || !std::ranges::equal(entry_.inputs, shapes, is_declared);
  }

  /// Fixes the graph's input shapes. Only those that change are named, since the C API takes a scalar's as unknown.
  void reshape(std::span<const Shape> shapes) {
    std::vector<std::size_t> changed;
    std::vector<std::vector<Interval>> sizes(shapes.size());
    std::vector<PartialShape> partial_shapes;
    std::vector<std::string> wanted;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const auto port = api_.make("describe the model", api_.port_free, api_.input_port, graph_.get(), i);
      if (shapes[i].empty() || api_.fixed_shape(*port) == shapes[i]) continue;
      for (const std::int64_t size : shapes[i]) sizes[i].push_back({size, size});
      changed.push_back(i);
      partial_shapes.push_back({{std::ssize(shapes[i]), std::ssize(shapes[i])}, sizes[i].data()});
      wanted.push_back(format("'{}' {}", entry_.inputs[i].name, describe(entry_.inputs[i].dtype, shapes[i])));
    }
    if (changed.empty()) return;
    if (holds_state_) {
      fail(ErrorKind::usage,
           "the model keeps state, which compiling again for {} would lose. Give every step the same shapes",
           join(wanted));
    }
    infer_request_.reset();
    compiled_.reset();
    if (const Status status = api_.reshape(graph_.get(), changed.data(), partial_shapes.data(), changed.size())) {
      fail(ErrorKind::usage, "the model does not take {}: {}", join(wanted), api_.reason(status));
    }
  }

  void require_declared_shapes(std::span<const Shape> shapes) const {
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const TensorInfo& input = entry_.inputs[i];
      if (fits(input, shapes[i])) continue;
      fail(ErrorKind::usage, "input '{}': expected {}, found {}. Changing a fixed size needs the option reshape=on",
           input.name, describe(input), describe(input.dtype, shapes[i]));
    }
  }

  Input make_input(std::size_t index, const Shape& shape) const {
    auto buffer = api_.make("give an input", api_.buffer_free, api_.get_input, infer_request_.get(), index);
    api_.check(api_.buffer_resize(buffer.get(), view_of(shape)), "resize an input");
    std::byte* data = element_count(shape) != 0 ? data_of(*buffer) : nullptr;
    return {shape, std::move(buffer), data};
  }

  Owned<Buffer> wrap(ElementType type, const Shape& shape, std::span<std::byte> memory) const {
    return api_.make("use the given memory", api_.buffer_free, api_.buffer_wrap, type, view_of(shape), memory.data());
  }

  std::byte* data_of(const Buffer& buffer) const {
    void* data = nullptr;
    api_.check(api_.buffer_data(&buffer, &data), "give a tensor's memory");
    return static_cast<std::byte*>(data);
  }

  const Request& request_;
  LoadLog& log_;
  Entry entry_;
  const bool flush_denormals_ = request_.is_on("flush_denormals");
  const Api api_;
  const Owned<Core> core_;
  const Compiler compiler_;
  std::optional<SealedCache> cache_;
  const Owned<Graph> graph_;
  const std::vector<ElementType> input_types_;
  const std::vector<ElementType> output_types_;
  Owned<CompiledModel> compiled_{nullptr, nullptr};
  Owned<InferRequest> infer_request_{nullptr, nullptr};
  std::optional<CallContext> calls_;
  std::vector<Input> inputs_;
  bool shapes_change_ = false;
  bool is_exact_ = false;  ///< The graph has lost its open sizes.
  bool has_bound_ = false;
  bool holds_state_ = false;  ///< Other than its first.
  Shape output_shape_;
  std::optional<Counters> counters_;
  std::vector<ProfiledRun> profile_;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  return std::make_unique<OpenVinoSession>(request, log);
}

}  // namespace inferometer::ov
