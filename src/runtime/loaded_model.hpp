#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/runtime.hpp"

namespace inferometer {

/// Sets the runtime's variables in this process.
void apply_environment(const Runtime& runtime, const Request& request);

/// A RuntimeSession with everything that must outlive it, and the bookkeeping that its contract asks of callers.
class LoadedModel {
 public:
  LoadedModel(const Runtime& runtime, Request request, LoadLog::Observer observer = {});
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;

  RuntimeSession& session() const { return *session_; }
  const Request& request() const { return request_; }
  std::string_view runtime_name() const { return runtime_name_; }
  const LoadLog& log() const { return log_; }
  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }

  /// A usage error unless the input can take this type and rank.
  void check_input(std::size_t index, DType dtype, const Shape& shape) const;
  /// Prepares the session unless it is ready for these shapes, and says whether it did.
  bool prepare(const std::vector<Shape>& shapes);
  /// Makes the next `prepare` reach the session.
  void forget_shapes() { prepared_for_.reset(); }
  /// To be called before each run.
  void note_launch() {
    has_launched_ = true;
    has_changed_state_ = keeps_state_;
  }
  /// To be called after a series of runs, and before reading their outputs.
  void note_run();
  bool keeps_state() const { return keeps_state_; }
  /// Does nothing while the model is in its first state. Throws `unavailable` if the runtime cannot.
  void reset_state();

 private:
  Request request_;
  LoadLog log_;
  std::unique_ptr<RuntimeSession> session_;
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::optional<std::vector<Shape>> prepared_for_;
  std::string_view runtime_name_;
  bool keeps_state_ = false;
  bool has_changed_state_ = false;
  bool has_launched_ = false;  ///< Since the last `prepare`, like the next.
  bool has_run_ = false;
  bool uses_device_ = false;
};

}  // namespace inferometer
