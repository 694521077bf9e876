#include "adapters/mindspore_lite/session.hpp"

#include <algorithm>

#include "adapters/mindspore_lite/build.hpp"
#include "adapters/mindspore_lite/node_watch.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "models/mindspore_lite.hpp"

namespace inferometer::mindspore {
namespace {

class LiteSession final : public RuntimeSession {
 public:
  LiteSession(const Request& request, LoadLog& log)
      : request_(request),
        log_(log),
        api_(log.time("library", [&] { return Api(request.library, model_type(request)); })),
        model_(log.time("compile", [&] { return build_model(api_, request); })),
        own_inputs_(api_.inputs(&model_)),
        inputs_(describe_all(own_inputs_, "input")),
        outputs_(describe_all(api_.outputs(&model_), "output")),
        watch_(api_, request) {
    for (TensorInfo& output : outputs_) {
      // Before a run, an output that is not yet inferred has one of these shapes, whatever its rank.
      if (output.shape.empty() || output.shape == Shape{open_size}) {
        output.shape.clear();
        output.rank_known = false;
      }
    }
    if (const Entry* stored = request.model.entry(request.entry)) {
      add_quantization(inputs_, stored->inputs);
      add_quantization(outputs_, stored->outputs);
    }
  }

  std::vector<TensorInfo> inputs() const override { return inputs_; }
  std::vector<TensorInfo> outputs() const override { return outputs_; }
  std::vector<std::string> entries() const override { return {"main"}; }
  bool shows_layers() const override { return true; }
  LayerTap* layer_tap() override { return watch_.layers(); }

  void prepare(std::span<const Shape> shapes) override {
    results_.clear();
    if (has_failed_) rebuild();
    const auto has_shape = [&](const TensorHandle& input, const Shape& shape) {
      return api_.tensor_shape(&input) == shape;
    };
    if (!std::ranges::equal(own_inputs_, shapes, has_shape)) resize({shapes.begin(), shapes.end()});
    fed_inputs_ = own_inputs_;
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    const std::span<std::byte> memory = memory_of(own_inputs_[index], tensor, inputs_[index].name);
    copy_bytes(tensor.bytes(), memory.data());
    fed_inputs_[index] = own_inputs_[index];
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    // The library for .mindir does not promise to work in place.
    if (model_type(request_) != ModelType::ms || !request_.device.is_cpu() || memory.empty()) return false;
    const TensorHandle* input = &own_inputs_[index];
    TensorHandle* view = api_.create_view(api_.tensor_name(input), api_.tensor_type(input), api_.tensor_shape(input),
                                          memory.data(), memory.size(), false);
    if (view == nullptr) return false;
    fed_inputs_[index] = *view;
    api_.destroy_view(view);
    return true;
  }

  void launch() override {
    results_.clear();  // or the runtime takes them as memory to fill
    watch_.begin_run();
    const Status status = api_.predict(&model_, fed_inputs_, &results_, watch_.before(), watch_.after());
    watch_.rethrow();
    if (!api_.is_ok(status)) {
      has_failed_ = true;
      fail(ErrorKind::runtime, "MindSpore Lite could not run the model{}: {}",
           resized_ ? ", perhaps because it does not take these input shapes" : "", api_.describe(status));
    }
  }

  void read_output(std::size_t index, Tensor& tensor) override {
    if (results_.size() != outputs_.size()) {
      fail(ErrorKind::runtime, "MindSpore Lite gave {}; expected {}", count_of(results_.size(), "output"),
           outputs_.size());
    }
    // Only the run's own results are sure to have its shapes.
    TensorHandle& result = results_[index];
    tensor.reset(dtype_of(result), api_.tensor_shape(&result));
    copy_bytes(memory_of(result, tensor, outputs_[index].name), tensor.bytes().data());
  }

  ReadBack read_back() const override { return {.version = api_.version()}; }

  void after_profiled_run() override { watch_.end_run(); }
  std::vector<ProfiledRun> end_profile() override { return watch_.take_runs(); }

 private:
  std::string name_of(const TensorHandle& tensor) const {
    const Text name = api_.tensor_name(&tensor);
    return {name.begin(), name.end()};
  }

  DType dtype_of(const TensorHandle& tensor) const {
    const int code = api_.tensor_type(&tensor);
    const auto dtype = dtype_from_mindspore(code);
    if (!dtype || dtype == DType::string) {
      fail(ErrorKind::unavailable, "'{}' has MindSpore's type {}; only numbers and booleans are supported",
           name_of(tensor), dtype ? "string" : std::to_string(code));
    }
    return *dtype;
  }

  std::vector<TensorInfo> describe_all(const Tensors& tensors, std::string_view role) const {
    std::vector<TensorInfo> infos;
    for (const TensorHandle& tensor : tensors) {
      TensorInfo info{.name = name_of(tensor), .dtype = dtype_of(tensor), .shape = api_.tensor_shape(&tensor)};
      for (std::int64_t& size : info.shape) size = std::max(size, open_size);
      infos.push_back(std::move(info));
    }
    name_mindspore_tensors(infos, role);
    return infos;
  }

  static void add_quantization(std::vector<TensorInfo>& tensors, const std::vector<TensorInfo>& stored) {
    if (tensors.size() != stored.size()) return;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].name != stored[i].name || tensors[i].dtype != stored[i].dtype) continue;
      tensors[i].quantization = stored[i].quantization;
    }
  }

  /// Shapes that failed can leave kernels broken for every other shape too.
  void rebuild() {
    ModelHandle fresh = log_.time("compile", [&] { return build_model(api_, request_); });
    fed_inputs_.clear();
    own_inputs_ = api_.inputs(&fresh);
    model_ = std::move(fresh);
    has_failed_ = false;
    resized_ = false;
  }

  void resize(const std::vector<Shape>& shapes) {
    const Status status = log_.time("resize", [&] { return api_.resize(&model_, own_inputs_, shapes); });
    own_inputs_ = api_.inputs(&model_);
    resized_ = true;
    if (api_.is_ok(status)) return;
    has_failed_ = true;
    std::vector<std::string> asked;
    asked.reserve(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      asked.push_back(
          format("'{}' from {} to {}", inputs_[i].name, describe(inputs_[i]), describe(inputs_[i].dtype, shapes[i])));
    }
    fail(ErrorKind::usage, "MindSpore Lite cannot resize {}. Use shapes that the model's operators take", join(asked));
  }

  /// The runtime's memory for a tensor that must be of the same size as `ours`.
  std::span<std::byte> memory_of(TensorHandle& tensor, const Tensor& ours, const std::string& name) const {
    const std::size_t size = ours.bytes().size();
    if (size == 0) return {};
    auto* data = static_cast<std::byte*>(api_.tensor_data(&tensor));
    const std::size_t found = data != nullptr ? api_.tensor_size(&tensor) : 0;
    if (found != size) {
      fail(ErrorKind::runtime, "MindSpore Lite holds {} bytes for '{}'; expected {} for {}", found, name, size,
           describe(ours));
    }
    return {data, size};
  }

  const Request& request_;
  LoadLog& log_;
  Api api_;
  ModelHandle model_;
  Tensors own_inputs_;
  Tensors fed_inputs_;  ///< The model's own, or views of bound memory.
  Tensors results_;
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  NodeWatch watch_;
  bool resized_ = false;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  check_settings(request, log);
  return std::make_unique<LiteSession>(request, log);
}

}  // namespace inferometer::mindspore
