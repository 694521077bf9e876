#pragma once

#include "data/open_sizes.hpp"

namespace inferometer {

/// The values of an input that steers the model's work, where the other inputs and its name settle them. Nothing for
/// any other input.
std::optional<FedInput> derive_values(std::size_t position, const DataTarget& target, const OpenSizes& sizes,
                                      const SettledSizes& settled, CaseKind kind);

}  // namespace inferometer
