#pragma once

#include <optional>
#include <vector>

#include "data/arguments.hpp"

namespace inferometer {

/// Fills the inputs that no file gives.
class GeneratedInputs {
 public:
  /// Beside variant 0, the usual one. Each has other values, and the last pads an attention mask.
  static constexpr std::size_t variants = 3;

  /// `inputs` have the sizes that the settings give.
  GeneratedInputs(const DataSettings& settings, std::vector<TensorInfo> inputs, ValueHints hints);

  /// `fed` has a place for each input. An open size follows another input's of the same name, or else is 1.
  std::vector<FedInput> complete(std::vector<std::optional<FedInput>> fed, std::size_t variant,
                                 std::vector<Notice>& notices) const;
  /// Whether the variants differ from these inputs.
  bool can_vary(const std::vector<FedInput>& fed) const;
  /// A usage error for a --range or --seed that has no bearing on these inputs.
  void refuse_idle_settings(const std::vector<FedInput>& fed) const;

 private:
  bool takes_common_range(std::size_t position) const;
  Recipe recipe_for(std::size_t position) const;
  /// The inputs, with room to pad a mask whose length is open.
  std::vector<TensorInfo> with_longer_masks(const std::vector<std::optional<FedInput>>& fed) const;

  std::vector<TensorInfo> inputs_;
  ValueHints hints_;
  Ranges ranges_;
  std::uint64_t seed_;
  std::map<DType, Habit> habits_;
};

}  // namespace inferometer
