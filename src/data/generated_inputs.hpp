#pragma once

#include <optional>
#include <vector>

#include "data/arguments.hpp"
#include "data/open_sizes.hpp"

namespace inferometer {

/// Fills the inputs that no file gives.
class GeneratedInputs {
 public:
  /// The usual case has the number 0. Each further number gives other random values.
  struct Variant {
    std::size_t number;
    CaseKind kind;
  };

  /// `inputs` have the sizes that the settings give. The target must outlive this object.
  GeneratedInputs(const DataSettings& settings, std::vector<TensorInfo> inputs, const DataTarget& target);

  /// `fed` has a place for each input. An open size follows the other inputs' sizes, or else its role.
  std::vector<FedInput> complete(std::vector<std::optional<FedInput>> fed, Variant variant,
                                 std::vector<Notice>& notices);
  /// The sizes that the last call of `complete` chose, as options would give them.
  const std::string& guesses() const { return guesses_; }
  /// Moves to the next rung of the ladder of sizes. After the last it goes back to the first, and returns false.
  bool climb();
  /// Whether a carried input is a cache, which grows from run to run.
  bool carries_a_cache() const;

  /// The kinds of the variants that differ from these inputs.
  std::vector<CaseKind> list_variants(const std::vector<FedInput>& fed) const;
  /// A usage error for a --range or --seed that has no bearing on these inputs.
  void refuse_idle_settings(const std::vector<FedInput>& fed) const;

 private:
  std::vector<std::size_t> open_axes(std::size_t position, SizeRole role) const;
  void fill_cache(std::vector<std::optional<Shape>>& known) const;
  bool takes_common_range(std::size_t position) const;
  Recipe recipe_for(std::size_t position) const;
  FedInput make(std::size_t position, const SettledSizes& settled, Variant variant, std::vector<Notice>& notices) const;

  std::vector<TensorInfo> inputs_;
  const DataTarget* target_;
  OpenSizes sizes_;
  std::size_t rung_;
  bool has_climbed_ = false;
  std::string guesses_;
  Ranges ranges_;
  std::uint64_t seed_;
  bool seed_has_other_use_;
  std::map<DType, VendorRange> vendor_ranges_;
};

}  // namespace inferometer
