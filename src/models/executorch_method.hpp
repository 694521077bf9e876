#pragma once

#include <cstdint>
#include <vector>

#include "models/flat_table.hpp"
#include "models/model.hpp"

namespace inferometer {

/// What a .pte file holds outside its methods, for them to refer to.
struct PteData {
  std::vector<std::uint64_t> constant_room;  ///< For each constant, the bytes that it may take.
  std::size_t segments = 0;
  std::size_t inline_blobs = 0;
};

struct PteMethod {
  Entry entry;
  std::vector<TensorInfo> bounded_inputs;  ///< Those whose shape is only an upper bound.
  bool branches = false;
  bool has_external_weights = false;
};

/// Verifies and describes an ExecutionPlan table. The inputs are its tensor arguments; the others are constants that
/// were fixed at export. The outputs are its tensors and numbers.
PteMethod read_pte_method(const FlatTable& plan, const PteData& data);

}  // namespace inferometer
