#include "inferometer/session.hpp"

#include <algorithm>

#include "adapters/resolve.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/loaded_model.hpp"

namespace inferometer {
namespace {

bool is_aligned(std::span<std::byte> memory) { return reinterpret_cast<std::uintptr_t>(memory.data()) % 64 == 0; }

}  // namespace

/// Keeps each input's value or memory, so that it can be put in place again after a resize or an overwriting run.
class Session::State {
 public:
  explicit State(Resolved resolved)
      : model(*resolved.runtime, std::move(resolved.request)),
        inputs_(model.inputs().size()),
        outputs_(model.outputs().size()) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (is_fixed(model.inputs()[i])) inputs_[i].shape = model.inputs()[i].shape;
    }
  }

  const Shape& shape_of(std::size_t index) const {
    if (!inputs_[index].shape) {
      fail(ErrorKind::usage, "input '{}' is {}, with open sizes. Set a tensor first, to settle its shape",
           model.inputs()[index].name, describe(model.inputs()[index]));
    }
    return *inputs_[index].shape;
  }

  void set_input(std::size_t index, Tensor tensor) {
    model.check_input(index, tensor.dtype(), tensor.shape());
    inputs_[index] = {.shape = tensor.shape(), .value = std::move(tensor)};
  }

  Binding bind_input(std::size_t index, std::span<std::byte> memory) {
    const TensorInfo& info = model.inputs()[index];
    check_memory(info.name, info.dtype, shape_of(index), memory);
    prepare();
    has_outputs_ = false;  // a runtime may keep an output where the input is about to go
    inputs_[index] = {.shape = shape_of(index), .memory = memory};
    place_input(index);
    return inputs_[index].binding;
  }

  Binding bind_output(std::size_t index, std::span<std::byte> memory) {
    const TensorInfo& info = model.outputs()[index];
    if (info.dtype == DType::string) fail(ErrorKind::usage, "'{}' holds strings, which cannot be bound", info.name);
    // Only preparing again makes a runtime let go of memory that it was given before.
    if (outputs_[index].binding == Binding::zero_copy) model.forget_shapes();
    prepare();
    outputs_[index] = {.memory = memory};
    place_output(index);
    has_outputs_ = false;
    return outputs_[index].binding;
  }

  void run() {
    has_outputs_ = false;
    prepare();
    RuntimeSession& session = model.session();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Port& input = inputs_[i];
      const bool changes = input.binding == Binding::copied && (input.memory || session.overwrites_inputs());
      if (!input.in_place || changes) place_input(i);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].memory && !outputs_[i].in_place) place_output(i);
    }
    model.note_launch();
    session.launch();
    if (session.asynchronous()) session.wait();
    model.note_run();
    has_outputs_ = true;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!outputs_[i].memory || outputs_[i].binding == Binding::zero_copy) continue;
      const Tensor result = output(i);
      check_memory(model.outputs()[i].name, result.dtype(), result.shape(), *outputs_[i].memory);
      copy_bytes(result.bytes(), outputs_[i].memory->data());
    }
  }

  Tensor output(std::size_t index) const {
    if (!has_outputs_) fail(ErrorKind::usage, "there are no outputs yet. Call run() first");
    Tensor tensor;
    model.session().read_output(index, tensor);
    return tensor;
  }

  LoadedModel model;

 private:
  struct Port {
    std::optional<Shape> shape;
    std::optional<Tensor> value;
    std::optional<std::span<std::byte>> memory;
    Binding binding = Binding::copied;
    bool in_place = false;
  };

  static void check_memory(const std::string& name, DType dtype, const Shape& shape, std::span<std::byte> memory) {
    if (dtype == DType::string) fail(ErrorKind::usage, "'{}' holds strings, which cannot be bound", name);
    if (memory.size() != byte_count(dtype, shape)) {
      fail(ErrorKind::usage, "'{}' is {}, which takes {} bytes, but the bound memory has {}", name,
           describe(dtype, shape), byte_count(dtype, shape), memory.size());
    }
  }

  void prepare() {
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i) shapes.push_back(shape_of(i));
    if (!model.prepare(shapes)) return;
    has_outputs_ = false;
    for (Port& port : inputs_) port.in_place = false;
    for (Port& port : outputs_) port.in_place = false;
  }

  void place_input(std::size_t index) {
    Port& input = inputs_[index];
    RuntimeSession& session = model.session();
    if (input.memory) {
      // A runtime that overwrites its inputs must not be given the caller's.
      const bool bound =
          is_aligned(*input.memory) && !session.overwrites_inputs() && session.bind_input(index, *input.memory);
      input.binding = bound ? Binding::zero_copy : Binding::copied;
      if (!bound) session.write_input(index, Tensor(model.inputs()[index].dtype, *input.shape, *input.memory));
    } else if (input.value) {
      session.write_input(index, *input.value);
    } else {
      fail(ErrorKind::usage, "input '{}' has not been set", model.inputs()[index].name);
    }
    input.in_place = true;
  }

  void place_output(std::size_t index) {
    Port& output = outputs_[index];
    const bool bound = is_aligned(*output.memory) && model.session().bind_output(index, *output.memory);
    output.binding = bound ? Binding::zero_copy : Binding::copied;
    output.in_place = true;
  }

  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  bool has_outputs_ = false;
};

Session::Session(const Subject& subject) : state_(std::make_unique<State>(resolve(subject))) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const std::vector<TensorInfo>& Session::inputs() const { return state_->model.inputs(); }
const std::vector<TensorInfo>& Session::outputs() const { return state_->model.outputs(); }

void Session::set_input(std::string_view name, const Tensor& tensor) {
  state_->set_input(require_tensor(inputs(), name, "input"), tensor);
}

void Session::set_input(std::string_view name, std::span<const std::byte> bytes) {
  const std::size_t index = require_tensor(inputs(), name, "input");
  const Shape& shape = state_->shape_of(index);
  state_->set_input(
      index, with_context(format("input '{}'", name), [&] { return Tensor(inputs()[index].dtype, shape, bytes); }));
}

Binding Session::bind_input(std::string_view name, std::span<std::byte> memory) {
  return state_->bind_input(require_tensor(inputs(), name, "input"), memory);
}

Binding Session::bind_output(std::string_view name, std::span<std::byte> memory) {
  return state_->bind_output(require_tensor(outputs(), name, "output"), memory);
}

void Session::run() { state_->run(); }

void Session::reset_state() { state_->model.reset_state(); }

Tensor Session::output(std::string_view name) { return state_->output(require_tensor(outputs(), name, "output")); }

const std::vector<LoadPhase>& Session::load_phases() const { return state_->model.log().phases(); }
const std::vector<Notice>& Session::notices() const { return state_->model.log().notices(); }

}  // namespace inferometer
