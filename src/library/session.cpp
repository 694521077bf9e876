#include "inferometer/session.hpp"

#include <algorithm>
#include <cstring>

#include "adapters/resolve.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/units.hpp"
#include "data/fit.hpp"
#include "data/formats/numpy_writer.hpp"
#include "data/input_series.hpp"
#include "library/worker_runtime.hpp"
#include "models/dlpack.hpp"
#include "runtime/loaded_model.hpp"

namespace inferometer {
namespace {

bool is_aligned(const void* data) { return reinterpret_cast<std::uintptr_t>(data) % 64 == 0; }

/// The type of a tensor that a runtime on `device` may be given as it is. Any other tensor is a usage error.
DType check_dlpack(const dlpack::Tensor& tensor, const Device& device) {
  const auto dtype = to_dtype(tensor.type);
  if (!dtype) fail(ErrorKind::usage, "a tensor of {} cannot be bound", to_string(tensor.type));
  if (tensor.rank < 0 || std::cmp_greater(tensor.rank, max_rank) || (tensor.rank > 0 && tensor.shape == nullptr) ||
      std::ranges::any_of(tensor.sizes(), [](std::int64_t size) { return size < 0; })) {
    fail(ErrorKind::usage, "expected a shape of up to {} sizes, none of them negative", max_rank);
  }
  const Device place{dlpack::device_kind(tensor.device.type), tensor.device.id};
  if (!place.is_cpu() && (place.kind != device.kind || place.index != device.index)) {
    fail(ErrorKind::usage, "the tensor is on {}, but the session is on {}", to_string(place), to_string(device));
  }
  if (element_count(tensor.sizes()) == 0) return *dtype;
  if (tensor.data == nullptr) fail(ErrorKind::usage, "the tensor's data is null");
  std::int64_t dense = 1;
  for (int axis = tensor.rank - 1; axis >= 0 && tensor.strides != nullptr; dense *= tensor.shape[axis--]) {
    if (tensor.shape[axis] == 1 || tensor.strides[axis] == dense) continue;
    fail(ErrorKind::usage, "axis {} has a stride of {}; expected {}. Make the tensor contiguous", axis,
         tensor.strides[axis], dense);
  }
  const bool is_address = place.is_cpu() || place.kind == "cuda" || place.kind == "rocm";
  if (!is_address && tensor.byte_offset != 0) {
    fail(ErrorKind::usage, "on {}, byte_offset must be 0; found {}", place.kind, tensor.byte_offset);
  }
  if (is_address && !is_aligned(static_cast<std::byte*>(tensor.data) + tensor.byte_offset)) {
    fail(ErrorKind::usage, "the data, after its byte_offset, is not aligned to 64 bytes");
  }
  return *dtype;
}

}  // namespace

/// Keeps each input's value or memory, so that it can be put in place again after a resize or an overwriting run.
class Session::State {
 public:
  State(Resolved resolved, const Subject& subject)
      : in_worker(*resolved.runtime, subject),
        model(in_worker.spec().in_python ? in_worker : *resolved.runtime, std::move(resolved.request)),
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

  void bind_input(std::size_t index, const dlpack::Tensor& tensor) {
    const DType dtype = with_context(format("input '{}'", model.inputs()[index].name),
                                     [&] { return check_dlpack(tensor, model.request().device); });
    const Shape shape(tensor.sizes().begin(), tensor.sizes().end());
    model.check_input(index, dtype, shape);
    const std::span memory(static_cast<std::byte*>(tensor.data) + tensor.byte_offset, byte_count(dtype, shape));
    const Source source = tensor.device.type == dlpack::cpu ? Source::host_tensor : Source::device_tensor;
    has_outputs_ = false;
    Port last = std::exchange(inputs_[index], {.shape = shape, .memory = memory, .source = source});
    try {
      prepare();
      place_input(index);
    } catch (const Error&) {
      inputs_[index] = std::move(last);
      inputs_[index].in_place = false;
      throw;
    }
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

  WorkerRuntime in_worker;
  LoadedModel model;

 private:
  /// Bound bytes may be copied at each run. A DLPack tensor never is.
  enum class Source { bytes, host_tensor, device_tensor };

  struct Port {
    std::optional<Shape> shape;
    std::optional<Tensor> value;
    std::optional<std::span<std::byte>> memory;
    Source source = Source::bytes;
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
      std::byte* data = input.memory->data();
      const bool bound =
          !session.overwrites_inputs() &&
          (input.source == Source::device_tensor ? session.bind_device_input(index, data)
                                                 : is_aligned(data) && session.bind_input(index, *input.memory));
      if (!bound && input.source != Source::bytes) {
        fail(ErrorKind::unavailable, "input '{}': {} on {} cannot work in this {} memory. Copy it with set_input",
             model.inputs()[index].name, model.runtime_name(), to_string(model.request().device),
             input.source == Source::device_tensor ? "device" : "host");
      }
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
    const bool bound = is_aligned(output.memory->data()) && model.session().bind_output(index, *output.memory);
    output.binding = bound ? Binding::zero_copy : Binding::copied;
    output.in_place = true;
  }

  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  bool has_outputs_ = false;
};

Session::Session(const Subject& subject) : state_(std::make_unique<State>(resolve(subject), subject)) {}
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

void Session::set_inputs(const std::filesystem::path& npz) {
  const FileArgument file{.path = npz, .by_order = inputs().size() == 1 ? std::optional<std::size_t>(0) : std::nullopt};
  const InputSeries series(file, list_data(file, {inputs(), "input"}, 1), inputs(), InputSeries::Holds::one_case);
  // All are fitted first, so that a file that does not fit changes nothing.
  Fitter fitter;
  std::vector<Notice> notices;
  std::vector<FedInput> fed;
  for (const InputArray& given : series.at(0).arrays) {
    fed.push_back(fitter.fit(given.array, inputs()[given.position], notices));
  }
  for (const FedInput& input : fed) set_input(input.name, input.tensor);
}

Binding Session::bind_input(std::string_view name, std::span<std::byte> memory) {
  return state_->bind_input(require_tensor(inputs(), name, "input"), memory);
}

void Session::bind_dlpack(std::string_view name, const void* tensor) {
  dlpack::Tensor copy;
  std::memcpy(&copy, tensor, sizeof copy);
  state_->bind_input(require_tensor(inputs(), name, "input"), copy);
}

Binding Session::bind_output(std::string_view name, std::span<std::byte> memory) {
  return state_->bind_output(require_tensor(outputs(), name, "output"), memory);
}

void Session::run() { state_->run(); }

void Session::reset_state() { state_->model.reset_state(); }

Tensor Session::output(std::string_view name) { return state_->output(require_tensor(outputs(), name, "output")); }

void Session::save_outputs(const std::filesystem::path& npz) {
  NpzWriter writer(npz);
  for (std::size_t i = 0; i < outputs().size(); ++i) writer.add(outputs()[i].name, state_->output(i));
  writer.commit();
}

std::string Session::description() const {
  const LoadedModel& model = state_->model;
  const Request& request = model.request();
  const std::string version = model.session().read_back().version;
  std::string text = format("model    {}\nruntime  {}{} on {}\n", printable_line(request.model.file().string()),
                            model.runtime_name(), version.empty() ? "" : " " + version, to_string(request.device));
  for (const auto& [role, tensors] : {std::pair{"input", &inputs()}, std::pair{"output", &outputs()}}) {
    for (const TensorInfo& each : *tensors)
      text += printable_line(format("{:9}{} {}", role, each.name, describe(each))) + '\n';
  }
  return text;
}

std::string Session::load_summary() const {
  std::string text;
  Nanoseconds total{};
  for (const LoadPhase& phase : load_phases()) {
    text += format("{:22}{}\n", phase.name, format_ms(to_ms(phase.time)));
    total += phase.time;
  }
  return text + format("{:22}{}\n", "total", format_ms(to_ms(total)));
}

const std::vector<LoadPhase>& Session::load_phases() const { return state_->model.log().phases(); }
const std::vector<Notice>& Session::notices() const { return state_->model.log().notices(); }

}  // namespace inferometer
