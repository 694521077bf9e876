#pragma once

#include "runtime/cuda_device.hpp"
#include "runtime/loaded_model.hpp"
#include "workload/carry.hpp"
#include "workload/model_workload.hpp"

namespace inferometer {

/// A run is one call of the model on one of the held cases: on its own, or as the next step of a stream.
class Calls final : public ModelWorkload {
 public:
  /// With `bind`, the runtime works in the cases' own memory where it can.
  Calls(LoadedModel& model, std::vector<Carry> carries, bool bind);

  void hold(std::span<CaseInputs> cases) override;
  void stage(Step step) override;
  SetUp set_up(Step step, Timed timed) override;
  void launch() override;
  void finish() override;
  bool finishes_later() const override { return is_asynchronous_ || is_end_to_end_; }
  void after_run() override;
  Nanoseconds device_time() const override { return timer_ ? timer_->elapsed() : Nanoseconds{}; }

  std::vector<TensorInfo> outputs() const override { return model_.outputs(); }
  bool has_outputs() const override { return has_outputs_; }
  void read_output(std::size_t index, Tensor& tensor) override { session_.read_output(index, tensor); }
  std::uint64_t harness_bytes() const override;
  std::vector<std::string> unbound() const override { return unbound_; }

 private:
  std::size_t carried_size() const;
  void take_carried_outputs();
  /// Returns how long the runtime took to prepare, if the shapes have changed.
  Nanoseconds place(std::uint32_t slot, bool continues);
  void place_inputs();
  void place_outputs();
  void write_inputs() const;

  LoadedModel& model_;
  RuntimeSession& session_;
  std::vector<Carry> carries_;
  std::unique_ptr<StreamTimer> timer_;
  bool bind_;
  bool is_profiled_;
  bool is_asynchronous_;
  bool is_end_to_end_ = false;
  bool has_outputs_ = false;

  std::span<CaseInputs> cases_;
  std::uint32_t slot_ = Step::same_case;  ///< Of the case that is in place.
  std::vector<Tensor> carried_;           ///< The last run's, for each carry; empty at the start of a stream.
  std::vector<Tensor*> inputs_;
  std::vector<Tensor> outputs_;             ///< Where end-to-end runs copy to, or where bound outputs lie.
  std::vector<std::size_t> copied_inputs_;  ///< Those that are not bound.
  std::vector<std::size_t> copied_outputs_;
  std::vector<std::string> unbound_;
};

}  // namespace inferometer
