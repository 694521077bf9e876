#pragma once

#include <span>
#include <vector>

#include "accuracy/criteria.hpp"
#include "accuracy/reference.hpp"

namespace inferometer {

struct Match {
  std::optional<std::size_t> output;  ///< Nothing if the model has no such output.
  bool fits = false;                  ///< Whether the shapes allow the values to be compared.
  std::string how;
};

/// One match for each reference: by name, else by shape, whatever the order. Axes of size 1 do not count. A reference
/// that fits only in the other order of channels and spatial axes is transposed in place. An ambiguous match is a usage
/// error, unless the reference is ignored.
std::vector<Match> match_outputs(std::span<const TensorInfo> infos, std::span<const Tensor> outputs,
                                 std::span<Reference> references, const Criteria& criteria);

}  // namespace inferometer
