#include "adapters/litert/session.hpp"

#include <algorithm>

#include "adapters/litert/buffer.hpp"
#include "adapters/litert/compiled_model.hpp"
#include "adapters/litert/limits.hpp"
#include "adapters/litert/profiler.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/denormals.hpp"

namespace inferometer::litert {
namespace {

/// Put in an output before its first run, to see whether the run wrote it.
constexpr std::string_view unwritten_mark = "\xa7\x3c\xd1\x7f\x5e\x96\x0b\xe4";

Shape shape_of(const Layout& layout) {
  if (layout.rank > max_axes) fail(ErrorKind::runtime, "LiteRT gave an output of more than {} axes", max_axes);
  return {layout.sizes.begin(), layout.sizes.begin() + layout.rank};
}

class LiteRtSession final : public RuntimeSession {
 public:
  LiteRtSession(const Request& request, LoadLog& log, const Source& source)
      : request_(request),
        log_(log),
        entry_(*request.model.entry(request.entry)),
        signature_(source.signature_index()),
        custom_operators_(source.file().custom_operators()),
        flushes_denormals_(request.is_on("flush_denormals")),
        api_(log.time("library", [&] { return Api(request.library); })),
        model_(api_, request, source, log),
        // LiteRT does not check an output's rank before it writes the sizes.
        layouts_(entry_.outputs.size() + 2) {
    place_outputs(source.file(), source.graph());
    if (request.instruments.profile) profiler_.emplace(api_, source.file(), source.signature().graph);
  }

  std::vector<TensorInfo> inputs() const override { return entry_.inputs; }
  std::vector<TensorInfo> outputs() const override { return entry_.outputs; }

  void prepare(std::span<const Shape> shapes) override {
    for (std::size_t i = 0; i < shapes.size(); ++i) check_shape(entry_.inputs[i], shapes[i]);
    // A failed resize may leave the graph without its delegate.
    if (std::exchange(half_prepared_, true)) model_.compile();
    shapes_.assign(shapes.begin(), shapes.end());
    log_.time("allocate", [&] {
      resize();
      make_buffers();
    });
    half_prepared_ = false;
    if (profiler_) profiler_->restart(model_.get());
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    if (buffers_[index].is_borrowed()) buffers_[index] = Buffer::on_host(api_, tensor.dtype(), shapes_[index]);
    buffers_[index].write(tensor);
    if (handles_[index] != buffers_[index].handle()) list_handles();
  }

  // WebGPU holds an upload back until something is submitted, and LiteRT has no call that only does that.
  void finish_uploads() override {
    if (fence_) fence_->wait();
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    return can_read_past(memory) && borrow(index, entry_.inputs[index].dtype, shapes_[index], memory);
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const Output& output = outputs_[index];
    const DType dtype = entry_.outputs[index].dtype;
    const Shape shape = shape_of(layouts_[index]);
    // Later operators may read an output too.
    if (output.is_shared || output.dependence.sized_in_run || (output.is_read && !can_read_past(memory))) return false;
    return memory.size() == byte_count(dtype, shape) && borrow(output.buffer, dtype, shape, memory);
  }

  bool reset_state() override {
    for (const std::size_t signature : model_.reset_signatures()) {
      const Status status = api_.run(model_.get(), signature, 0, handles_.data(), 0, handles_.data());
      if (status != 0)
        fail(ErrorKind::runtime, "LiteRT could not reset the model's state: {}", model_.take_errors(status));
    }
    if (profiler_) profiler_->restart(model_.get());
    return !model_.reset_signatures().empty();
  }

  // A detector's last operator writes only the rows that it has found.
  void clear_outputs() override {
    for (const Output& output : outputs_) {
      if (output.buffer < shapes_.size() || output.dependence.sized_in_run) continue;
      if (entry_.outputs[&output - outputs_.data()].dtype == DType::string) continue;
      std::ranges::fill(buffers_[output.buffer].memory(), std::byte{});
    }
  }

  // It returns when the GPU has finished.
  void launch() override {
    if (!flushes_denormals_) return run();
    const DenormalScope scope(true);
    run();
  }

  void read_output(std::size_t index, Tensor& tensor) override {
    if (outputs_[index].dependence.sized_in_run) check(read_layouts(), "give the outputs' shapes");
    tensor.reset(entry_.outputs[index].dtype, shape_of(layouts_[index]));
    buffers_[outputs_[index].buffer].read(tensor);
  }

  void after_first_run() override {
    check(read_layouts(), "give the outputs' shapes");
    bool all_written = true;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!grows(i) || entry_.outputs[i].dtype == DType::string) continue;
      Buffer& buffer = buffers_[outputs_[i].buffer];
      const std::size_t size = byte_count(entry_.outputs[i].dtype, shape_of(layouts_[i]));
      all_written &= size == 0 || !as_text(buffer.memory()).starts_with(unwritten_mark.substr(0, size));
      if (!outputs_[i].dependence.on_input_values) buffer.declare_size(size);
    }
    list_handles();
    // An operator that is prepared in mid-run can take its output elsewhere, and LiteRT notices only at the next run,
    // when it either copies the output or fails.
    if (!all_written) launch();
    if (profiler_) profiler_->restart(model_.get());
    model_.save_cache();
  }

  ReadBack read_back() const override { return model_.read_back(); }

  void after_profiled_run() override { profiler_.value().end_run(model_.get()); }
  std::vector<ProfiledRun> end_profile() override { return profiler_.value().take_runs(); }

 private:
  struct Output {
    std::size_t buffer = 0;  ///< In `buffers_`, which holds the inputs' first.
    tflite::Dependence dependence;
    bool is_shared = false;  ///< Its tensor is also an input, or another output.
    bool is_read = false;
  };

  /// LiteRT keeps one address for each tensor, so a tensor that is listed twice must have one buffer.
  void place_outputs(const tflite::File& file, const tflite::Graph& graph) {
    auto dependences = tflite::dependences(graph);
    std::vector<bool> is_read(graph.tensors.size());
    for (const tflite::Operator& op : graph.operators) {
      // The detector's options fix the size of its outputs, so their rows can be cleared before a run.
      if (file.custom_names[op.kind] == "TFLite_Detection_PostProcess" && std::ranges::none_of(op.inputs, [&](auto i) {
            return i != tflite::no_tensor && dependences[i].sized_in_run;
          })) {
        for (const std::int32_t output : op.outputs) {
          if (output != tflite::no_tensor) dependences[output].sized_in_run = false;
        }
      }
      for (const std::int32_t input : op.inputs) {
        if (input != tflite::no_tensor) is_read[input] = true;
      }
    }
    std::map<std::int32_t, std::size_t> buffer_of;
    std::map<std::int32_t, int> listings;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) buffer_of[graph.inputs[i]] = i;
    for (const std::int32_t tensor : graph.inputs) ++listings[tensor];
    for (const std::int32_t tensor : graph.outputs) ++listings[tensor];
    std::size_t next = graph.inputs.size();
    for (const std::int32_t tensor : graph.outputs) {
      // LiteRT copies strings in and out, and cannot lock one buffer for both.
      if (graph.tensors[tensor].dtype == DType::string) buffer_of.erase(tensor);
      if (buffer_of.try_emplace(tensor, next).second) ++next;
      outputs_.push_back({buffer_of[tensor], dependences[tensor], listings[tensor] > 1, is_read[tensor]});
    }
  }

  static void check_shape(const TensorInfo& input, const Shape& shape) {
    if (shape.size() > max_axes || std::ranges::any_of(shape, [](auto size) { return size < 1 || size > INT32_MAX; })) {
      fail(ErrorKind::usage, "input '{}': LiteRT takes up to {} sizes, each from 1 to {}; found {}", input.name,
           max_axes, INT32_MAX, describe(input.dtype, shape));
    }
  }

  /// Allocates, if a resize has made that necessary or `allocate` asks for it.
  Status read_layouts(bool allocate = false) {
    return api_.output_layouts(model_.get(), signature_, outputs_.size(), layouts_.data(), allocate);
  }

  void resize() {
    Status status = 0;
    std::vector<std::string> changes;
    for (std::size_t i = 0; i < shapes_.size() && status == 0; ++i) {
      Layout layout{};
      check(api_.input_layout(model_.get(), signature_, i, &layout), "give an input's shape");
      if (shape_of(layout) == shapes_[i]) continue;
      const std::vector<int> sizes(shapes_[i].begin(), shapes_[i].end());
      changes.push_back(
          format("input '{}' as {}", entry_.inputs[i].name, describe(entry_.inputs[i].dtype, shapes_[i])));
      status = api_.resize_input(model_.get(), signature_, i, sizes.data(), sizes.size());
    }
    if (status == 0) status = read_layouts(true);
    if (status == 0) {
      if (!changes.empty()) model_.note_resize();
      return;
    }
    const std::string errors = model_.take_errors(status);
    explain_missing_operators(errors);
    if (changes.empty()) fail(ErrorKind::runtime, "LiteRT could not prepare the model: {}", errors);
    fail(ErrorKind::usage, "LiteRT cannot run the model with {}: {}", join(changes), errors);
  }

  bool grows(std::size_t output) const {
    return outputs_[output].dependence.sized_in_run && outputs_[output].buffer >= shapes_.size() &&
           !buffers_[outputs_[output].buffer].is_on_device();
  }

  /// Nothing if the tensor lives on the host.
  std::optional<Buffer> device_buffer(decltype(Api::input_needs) get_needs, std::size_t index, DType dtype,
                                      const Shape& shape) {
    if (request_.device.is_cpu()) return std::nullopt;
    Handle needs = nullptr;
    int kind = 0;
    check(get_needs(model_.get(), signature_, index, &needs), "say what buffer it needs");
    check(api_.needed_memory(needs, 0, &kind), "say what buffer it needs");
    if (kind == host_memory) {
      log_.notice("copies_timed",
                  "LiteRT keeps some of this model's inputs or outputs on the host, so every time includes "
                  "copies to or from the GPU.");
      return std::nullopt;
    }
    if (!fence_) fence_ = Buffer::fence(api_, model_.environment(), kind);
    return Buffer::on_device(api_, model_.environment(), needs, dtype, shape);
  }

  /// LiteRT writes an output whose size is settled in the run without checking that it fits.
  Buffer output_buffer(std::size_t index) {
    const DType dtype = entry_.outputs[index].dtype;
    const Shape shape = shape_of(layouts_[index]);
    if (auto buffer = device_buffer(api_.output_needs, index, dtype, shape)) return std::move(*buffer);
    if (dtype == DType::string) return Buffer::growing(api_);
    if (!outputs_[index].dependence.sized_in_run) return Buffer::on_host(api_, dtype, shape);
    Buffer buffer = Buffer::growing(api_);
    std::ranges::copy(as_bytes(unwritten_mark), buffer.memory().begin());
    // From an output that it has folded into a constant, LiteRT copies as many bytes as the buffer claims to have.
    if (!outputs_[index].dependence.on_input_values) buffer.declare_size(byte_count(dtype, shape));
    return buffer;
  }

  void make_buffers() {
    buffers_.clear();
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      auto buffer = device_buffer(api_.input_needs, i, entry_.inputs[i].dtype, shapes_[i]);
      buffers_.push_back(buffer ? std::move(*buffer) : Buffer::on_host(api_, entry_.inputs[i].dtype, shapes_[i]));
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].buffer >= buffers_.size()) buffers_.push_back(output_buffer(i));
    }
    list_handles();
  }

  void list_handles() {
    handles_.clear();
    for (std::size_t i = 0; i < shapes_.size(); ++i) handles_.push_back(buffers_[i].handle());
    for (const Output& output : outputs_) handles_.push_back(buffers_[output.buffer].handle());
  }

  bool borrow(std::size_t buffer, DType dtype, const Shape& shape, std::span<std::byte> memory) {
    if (buffers_[buffer].is_on_device() || memory.empty() || dtype == DType::complex128) return false;
    buffers_[buffer] = Buffer::borrowing(api_, dtype, shape, memory);
    list_handles();
    return true;
  }

  void run() {
    const std::size_t count = shapes_.size();
    const Status status =
        api_.run(model_.get(), signature_, count, handles_.data(), handles_.size() - count, handles_.data() + count);
    if (status != 0) [[unlikely]]
      fail_to_run(status);
  }

  [[noreturn]] void fail_to_run(Status status) const {
    const std::string errors = model_.take_errors(status);
    explain_missing_operators(errors);
    if (errors.find("allocation_type == kTfLiteArenaRw") != std::string::npos) {
      fail(ErrorKind::runtime,
           "LiteRT failed to set a custom allocation: it cannot hand over an output whose last operator sizes it in "
           "the run. End the graph with another operator, such as a cast");
    }
    fail(ErrorKind::runtime, "LiteRT could not run the model: {}", errors);
  }

  void explain_missing_operators(const std::string& errors) const {
    const bool flex = errors.find("Select TensorFlow op") != std::string::npos;
    if (!flex && errors.find("unresolved custom op") == std::string::npos) return;
    fail(ErrorKind::runtime, "{}. The model's {} operators are: {}. Convert it with builtin operators only",
         flex ? "there is no Flex delegate for TensorFlow's operators" : "unresolved custom op",
         flex ? "Flex and custom" : "custom", join(custom_operators_));
  }

  const Request& request_;
  LoadLog& log_;
  const Entry& entry_;
  std::size_t signature_;
  std::vector<std::string> custom_operators_;
  bool flushes_denormals_;
  Api api_;
  CompiledModel model_;
  std::optional<Profiler> profiler_;
  std::vector<Output> outputs_;
  std::vector<Layout> layouts_;
  std::vector<Shape> shapes_;
  std::vector<Buffer> buffers_;
  std::vector<Handle> handles_;  ///< Of the inputs, then of the outputs.
  std::optional<Buffer> fence_;
  bool half_prepared_ = false;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  const Source source(request.model, *request.model.entry(request.entry));
  check_request(request, source.file());
  return std::make_unique<LiteRtSession>(request, log, source);
}

}  // namespace inferometer::litert
