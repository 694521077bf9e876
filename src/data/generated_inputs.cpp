#include "data/generated_inputs.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace {

using NamedSizes = std::map<std::string, std::int64_t>;

/// One token cannot be padded, nor attend to any other.
constexpr std::int64_t padded_length = 16;

void learn_sizes(const TensorInfo& input, const Shape& shape, NamedSizes& sizes) {
  for (std::size_t axis = 0; axis < input.dim_names.size(); ++axis) {
    if (!input.dim_names[axis].empty() && shape[axis] != open_size) sizes.emplace(input.dim_names[axis], shape[axis]);
  }
}

/// Inputs that share an open dimension share its notice.
TensorInfo with_fixed_sizes(const TensorInfo& declared, const NamedSizes& sizes, std::vector<Notice>& notices) {
  TensorInfo input = declared;
  if (!std::exchange(input.rank_known, true)) input.shape = {open_size};
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    if (input.shape[axis] != open_size) continue;
    const std::string name = axis < input.dim_names.size() ? input.dim_names[axis] : "";
    const auto known = sizes.find(name);
    input.shape[axis] = known != sizes.end() ? known->second : 1;
    if (known != sizes.end()) continue;
    add_notice(notices,
               {"open_size",
                name.empty() ? format("input '{}' is {}, and its open sizes were set to 1. Choose them with --shape.",
                                      input.name, describe(declared))
                             : format("the open size '{0}' was set to 1. Choose it with --dim {0}=SIZE.", name)});
  }
  return input;
}

}  // namespace

GeneratedInputs::GeneratedInputs(const DataSettings& settings, std::vector<TensorInfo> inputs, ValueHints hints)
    : inputs_(std::move(inputs)),
      hints_(std::move(hints)),
      ranges_(parse_ranges(settings.ranges, inputs_)),
      seed_(settings.seed),
      habits_(settings.habits) {}

std::vector<FedInput> GeneratedInputs::complete(std::vector<std::optional<FedInput>> fed, std::size_t variant,
                                                std::vector<Notice>& notices) const {
  const bool pads = variant == variants;
  const std::vector<TensorInfo> inputs = pads ? with_longer_masks(fed) : inputs_;
  NamedSizes sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    learn_sizes(inputs[i], fed[i] ? fed[i]->tensor.shape() : inputs[i].shape, sizes);
  }
  std::vector<FedInput> all;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!fed[i]) {
      Recipe recipe = recipe_for(i);
      recipe.seed += variant;
      recipe.pads_masks = pads;
      fed[i] = generate(with_fixed_sizes(inputs[i], sizes, notices), recipe, notices);
    }
    all.push_back(std::move(*fed[i]));
  }
  return all;
}

Recipe GeneratedInputs::recipe_for(std::size_t position) const {
  const TensorInfo& input = inputs_[position];
  Recipe recipe{.seed = seed_,
                .position = position,
                .range = takes_common_range(position) ? ranges_.others : ranges_.named[position]};
  if (const auto hint = hints_.find(input.name); hint != hints_.end()) recipe.hint = hint->second;
  if (const auto habit = habits_.find(input.dtype); habit != habits_.end()) recipe.habit = habit->second;
  return recipe;
}

bool GeneratedInputs::can_vary(const std::vector<FedInput>& fed) const {
  for (std::size_t i = 0; i < fed.size(); ++i) {
    if (fed[i].random || (fed[i].generated && is_filled_as_mask(inputs_[i], recipe_for(i)))) return true;
  }
  return false;
}

std::vector<TensorInfo> GeneratedInputs::with_longer_masks(const std::vector<std::optional<FedInput>>& fed) const {
  std::vector<TensorInfo> inputs = inputs_;
  const auto name_of = [](const TensorInfo& input, std::size_t axis) {
    return axis < input.dim_names.size() ? input.dim_names[axis] : "";
  };
  for (std::size_t m = 0; m < inputs_.size(); ++m) {
    const TensorInfo& mask = inputs_[m];
    if (fed[m] || !is_filled_as_mask(mask, recipe_for(m)) || mask.shape.empty() || mask.shape.back() != open_size)
      continue;
    const std::size_t last = mask.shape.size() - 1;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (std::size_t axis = 0; axis < inputs[i].shape.size(); ++axis) {
        // Some converters give each size a name of its own, so inputs of the mask's shape count as tokens too.
        const bool is_length = (inputs_[i].shape == mask.shape && axis == last) ||
                               (!name_of(mask, last).empty() && name_of(inputs[i], axis) == name_of(mask, last));
        if (is_length && (fed[i] || inputs_[i].shape[axis] != open_size)) return inputs_;  // the user chose it
        if (is_length) inputs[i].shape[axis] = padded_length;
      }
    }
  }
  return inputs;
}

bool GeneratedInputs::takes_common_range(std::size_t position) const {
  return !ranges_.named[position] && inputs_[position].dtype != DType::string;
}

void GeneratedInputs::refuse_idle_settings(const std::vector<FedInput>& fed) const {
  bool common_range_used = false;
  for (std::size_t i = 0; i < fed.size(); ++i) {
    common_range_used |= fed[i].generated && takes_common_range(i);
    if (ranges_.named[i] && !fed[i].generated) {
      fail(ErrorKind::usage, "--range has no effect on input '{}', which comes from a file", fed[i].name);
    }
  }
  if (ranges_.others && !common_range_used)
    fail(ErrorKind::usage, "--range has no effect: no input is left to generate numbers for");
  if (seed_ != 0 && std::ranges::none_of(fed, &FedInput::generated)) {
    fail(ErrorKind::usage, "--seed has no effect: no input is generated");
  }
}

}  // namespace inferometer
