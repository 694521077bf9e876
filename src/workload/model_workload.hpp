#pragma once

#include <span>
#include <string>
#include <vector>

#include "inferometer/tensor.hpp"
#include "workload/workload.hpp"

namespace inferometer {

/// One tensor for each of a model's inputs.
using CaseInputs = std::vector<Tensor>;

/// A workload whose runs take a loaded model through the cases that a worker holds.
class ModelWorkload : public Workload {
 public:
  /// The cases stay with the caller, and may be shared with other instances. The next step must name its slot.
  virtual void hold(std::span<CaseInputs> cases) = 0;
  /// Sets a step up ahead of its run, so that none of that is timed, and no earlier case shows in its outputs.
  virtual void stage(Step step) = 0;

  virtual std::vector<TensorInfo> outputs() const = 0;
  /// Whether it has run on the present inputs.
  virtual bool has_outputs() const = 0;
  virtual void read_output(std::size_t index, Tensor& tensor) = 0;
  /// The memory that is ours, not the runtime's.
  virtual std::uint64_t harness_bytes() const = 0;
  /// The tensors that were to be bound, but are copied.
  virtual std::vector<std::string> unbound() const { return {}; }
};

}  // namespace inferometer
