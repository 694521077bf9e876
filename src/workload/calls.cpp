#include "workload/calls.hpp"

#include "core/shape.hpp"

namespace inferometer {

Calls::Calls(LoadedModel& model, std::vector<Carry> carries, bool bind)
    : model_(model),
      session_(model.session()),
      carries_(std::move(carries)),
      bind_(bind),
      is_profiled_(model.request().instruments.profile),
      is_asynchronous_(session_.asynchronous()),
      outputs_(model.outputs().size()) {
  if (const auto stream = session_.cuda_stream()) timer_ = StreamTimer::open(model.request().device, *stream);
}

void Calls::hold(std::span<CaseInputs> cases) {
  take_carried_outputs();
  cases_ = cases;
  slot_ = Step::same_case;
  has_outputs_ = false;
}

void Calls::stage(Step step) {
  set_up(step, Timed::compute);
  session_.clear_outputs();
}

SetUp Calls::set_up(Step step, Timed timed) {
  is_end_to_end_ = timed == Timed::end_to_end;
  const std::uint32_t slot = step.slot == Step::same_case ? slot_ : step.slot;
  const bool changes_inputs =
      slot != slot_ || (!carries_.empty() && (step.continues ? has_outputs_ : !carried_.empty()));
  const bool restores = !is_end_to_end_ && session_.overwrites_inputs();
  const bool resets = !step.continues && model_.keeps_state();
  if (!changes_inputs && !restores && !resets) return {.slot = slot};

  const auto start = Clock::now();
  if (has_outputs_) model_.note_run();
  if (resets) model_.reset_state();
  Nanoseconds charged{};
  if (changes_inputs) {
    charged = place(slot, step.continues);
  } else if (restores) {
    for (const std::size_t i : copied_inputs_) session_.restore_input(i, *inputs_[i]);
  }
  session_.finish_uploads();
  return {.own = Clock::now() - start - charged, .charged = charged, .slot = slot};
}

void Calls::launch() {
  model_.note_launch();
  if (is_end_to_end_) write_inputs();
  if (!timer_) return session_.launch();
  timer_->start();
  session_.launch();
  timer_->stop();
}

void Calls::finish() {
  if (is_asynchronous_) session_.wait();
  if (!is_end_to_end_) return;
  for (const std::size_t i : copied_outputs_) session_.read_output(i, outputs_[i]);
}

void Calls::after_run() {
  has_outputs_ = true;
  if (is_profiled_) session_.after_profiled_run();
}

std::uint64_t Calls::harness_bytes() const {
  std::uint64_t bytes = carried_size();
  for (const Tensor& tensor : outputs_) bytes += tensor.bytes().size();
  return bytes;
}

std::size_t Calls::carried_size() const {
  std::size_t bytes = 0;
  for (const Tensor& tensor : carried_) bytes += tensor.bytes().size();
  return bytes;
}

void Calls::take_carried_outputs() {
  if (!has_outputs_) return;
  carried_.resize(carries_.size());
  for (std::size_t i = 0; i < carries_.size(); ++i) {
    Tensor& state = carried_[i];
    session_.read_output(carries_[i].output, state);
    // Exporters often give the two ends of a state other axes of size 1.
    const TensorInfo& input = model_.inputs()[carries_[i].input];
    if (input.byte_size() == state.bytes().size()) state.reset(input.dtype, input.shape);
  }
}

Nanoseconds Calls::place(std::uint32_t slot, bool continues) {
  const std::size_t carried_before = carried_size();
  const bool repeats = continues && slot == slot_ && !carried_.empty();
  take_carried_outputs();
  if (repeats && carried_size() > carried_before) refuse_endless_growth();
  if (!continues) carried_.clear();
  has_outputs_ = false;
  slot_ = Step::same_case;  // in case the runtime refuses the shapes
  inputs_.clear();
  for (Tensor& tensor : cases_[slot]) inputs_.push_back(&tensor);
  for (std::size_t i = 0; i < carried_.size(); ++i) inputs_[carries_[i].input] = &carried_[i];

  std::vector<Shape> shapes;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    model_.check_input(i, inputs_[i]->dtype(), inputs_[i]->shape());
    shapes.push_back(inputs_[i]->shape());
  }
  if (bind_) model_.forget_shapes();  // only preparing again makes a runtime let go of the last case's memory
  const auto start = Clock::now();
  const Nanoseconds preparing = model_.prepare(shapes) ? Clock::now() - start : Nanoseconds{};
  unbound_.clear();
  place_inputs();
  place_outputs();
  slot_ = slot;
  return preparing;
}

void Calls::place_inputs() {
  copied_inputs_.clear();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const bool can_bind = bind_ && !session_.overwrites_inputs() && inputs_[i]->dtype() != DType::string;
    if (can_bind && session_.bind_input(i, inputs_[i]->bytes())) continue;
    session_.write_input(i, *inputs_[i]);
    copied_inputs_.push_back(i);
    if (bind_) unbound_.push_back(model_.inputs()[i].name);
  }
}

void Calls::place_outputs() {
  copied_outputs_.clear();
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const TensorInfo& info = model_.outputs()[i];
    if (bind_ && info.byte_size()) {
      outputs_[i].reset(info.dtype, info.shape);
      if (session_.bind_output(i, outputs_[i].bytes())) continue;
    }
    copied_outputs_.push_back(i);
    if (bind_) unbound_.push_back(info.name);
  }
}

void Calls::write_inputs() const {
  for (const std::size_t i : copied_inputs_) session_.write_input(i, *inputs_[i]);
}

}  // namespace inferometer
