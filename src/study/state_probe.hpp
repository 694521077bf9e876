#pragma once

#include <functional>

#include "core/errors.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// Turns the inputs of a case into those of the subject on trial.
using FitInputs = std::function<std::vector<FedInput>(const std::vector<FedInput>&)>;

/// Whether the target is still there to be tried with other inputs.
inline bool refuses_inputs(const Error& error) {
  return error.kind() == ErrorKind::runtime || error.kind() == ErrorKind::usage;
}

bool have_same_values(const std::vector<FedInput>& one, const std::vector<FedInput>& other);

/// Finds state that no file declares, by running a few cases forwards and then backwards. Repeating one case is not
/// enough: a moving average of equal frames stays the same, and so does a sum of silence.
class StateProbe {
 public:
  /// `cases` must outlive the probe. `outputs` are those of the first case.
  StateProbe(Cases& cases, const FitInputs& fit, std::vector<TensorInfo> outputs);

  /// `first` are the outputs of an earlier run of the first case. Random outputs count too.
  bool outputs_depend_on_history(Target& target, std::vector<Tensor> first) const;
  /// For a target that has been told that it keeps state, and so is reset before each run.
  bool resetting_removes_history(Target& target) const;

 private:
  std::optional<std::vector<Tensor>> try_case(Target& target, std::size_t index) const;
  bool are_alike(std::vector<Tensor> first, const std::vector<Tensor>& second, Precision precision) const;

  const Cases* cases_;
  std::vector<TensorInfo> outputs_;
  std::vector<std::vector<FedInput>> inputs_;  ///< The first case, and up to three others.
};

}  // namespace inferometer
