#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer {

/// What the bytecode of a Relax function shows of its signature.
struct RelaxFunction {
  struct Parameter {
    std::string name;
    std::optional<TensorInfo> tensor;  ///< Nothing unless the function checks that it is a tensor of a known type.
  };

  /// Calls of kernels, by where their results lie.
  struct Kernels {
    int on_first_device = 0;
    int on_host = 0;
  };

  std::string name;
  std::vector<Parameter> parameters;
  /// Nested tuples are flattened. Nothing if they come from a branch or from another function.
  std::optional<std::vector<TensorInfo>> outputs;
  bool returns_parameter = false;
  bool branches = false;
  std::optional<Kernels> kernels;  ///< Nothing if it branches, or calls code whose work cannot be followed.
};

/// Reads a serialised VM executable. The VM has no call that gives types or shapes, but each function begins by
/// checking its arguments and allocates what it returns, so following its registers gives both.
std::vector<RelaxFunction> read_relax_functions(Bytes executable);

}  // namespace inferometer
