#include "runtime/loaded_model.hpp"

#include <cstdlib>
#include <mutex>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/graph_decoder.hpp"
#include "runtime/refusals.hpp"
#include "runtime/release.hpp"

namespace inferometer {

void apply_environment(const Runtime& runtime, const Request& request) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (const auto& [name, value] : runtime.environment(request)) {
    // Changing the environment is unsafe while another session's thread reads it, so it is done only where needed.
    const char* present = std::getenv(name.c_str());
    if (present == nullptr || present != value) setenv(name.c_str(), value.c_str(), 1);
  }
}

LoadedModel::LoadedModel(const Runtime& runtime, Request request, LoadLog::Observer observer)
    : request_(std::move(request)), log_(std::move(observer)), runtime_name_(runtime.spec().name) {
  for (const Notice& notice : request_.model.notices) log_.notice(notice.code, notice.message);
  apply_environment(runtime, request_);
  const Entry* entry = request_.model.entry(request_.entry);
  if (entry != nullptr) runtime.check_model(request_.model, *entry);
  const bool needs_decoder = request_.generates && !runtime.spec().opens_decoders;
  session_ = needs_decoder ? open_graph_decoder(runtime, request_, log_) : runtime.open(request_, log_);
  if (!request_.release.empty()) check_release(request_, runtime_name_, session_->read_back().version);
  inputs_ = session_->inputs();
  outputs_ = session_->outputs();
  keeps_state_ = (entry != nullptr && entry->keeps_state) || session_->keeps_state();
}

void LoadedModel::check_input(std::size_t index, DType dtype, const Shape& shape) const {
  const TensorInfo& input = inputs_.at(index);
  if (dtype != input.dtype || (input.rank_known && shape.size() != input.shape.size())) {
    fail(ErrorKind::usage, "input '{}': expected {}, found {}", input.name, describe(input), describe(dtype, shape));
  }
}

bool LoadedModel::prepare(const std::vector<Shape>& shapes) {
  if (prepared_for_ == shapes) return false;
  prepared_for_.reset();  // a refused resize may leave the session half changed
  session_->prepare(shapes);
  prepared_for_ = shapes;
  has_launched_ = has_run_ = false;
  return true;
}

void LoadedModel::note_run() {
  if (!has_launched_ || std::exchange(has_run_, true)) return;
  session_->after_first_run();
  if (request_.device.is_cpu() || uses_device_) return;
  if (session_->read_back().accelerator.device_operators == 0) refuse_idle_device(request_, runtime_name_);
  uses_device_ = true;
}

void LoadedModel::reset_state() {
  if (has_changed_state_ && !session_->reset_state()) {
    fail(ErrorKind::unavailable,
         "the model keeps state from run to run, and {} cannot reset it. Use --state keep, or another runtime",
         runtime_name_);
  }
  has_changed_state_ = false;
}

}  // namespace inferometer
