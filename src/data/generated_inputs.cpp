#include "data/generated_inputs.hpp"

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "data/derived_values.hpp"

namespace inferometer {

GeneratedInputs::GeneratedInputs(const DataSettings& settings, std::vector<TensorInfo> inputs, const DataTarget& target)
    : inputs_(std::move(inputs)),
      target_(&target),
      sizes_(target),
      rung_(target.open_sizes_are_one ? OpenSizes::rungs - 1 : 0),
      ranges_(parse_ranges(settings.ranges, inputs_)),
      seed_(settings.seed),
      seed_has_other_use_(settings.seed_has_other_use),
      vendor_ranges_(settings.vendor_ranges) {}

std::vector<FedInput> GeneratedInputs::complete(std::vector<std::optional<FedInput>> fed, Variant variant,
                                                std::vector<Notice>& notices) {
  std::vector<std::optional<Shape>> known(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (fed[i] || inputs_[i].rank_known) known[i] = fed[i] ? fed[i]->tensor.shape() : inputs_[i].shape;
  }
  for (std::size_t i = 0; variant.kind == CaseKind::batched && i < inputs_.size(); ++i) {
    for (const std::size_t axis : open_axes(i, SizeRole::batch)) known[i].value()[axis] = 2;
  }
  if (variant.kind == CaseKind::filled_cache) fill_cache(known);
  SettledSizes settled = sizes_.settle(known, rung_);
  for (const auto& each : fed) {
    if (each && each->sample_rate != 0) settled.sample_rate = each->sample_rate;
  }
  if (variant.number == 0) guesses_ = settled.guesses;
  if (variant.number == 0 && !guesses_.empty()) {
    add_notice(notices, {"open_size", format("the model leaves sizes open, and the figures are for {}. Give your own "
                                             "in their place, or real data with --input.",
                                             guesses_)});
  }
  std::vector<FedInput> all;
  all.reserve(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    all.push_back(fed[i] ? std::move(*fed[i]) : make(i, settled, variant, notices));
  return all;
}

void GeneratedInputs::fill_cache(std::vector<std::optional<Shape>>& known) const {
  constexpr std::int64_t few_tokens = 16;
  // A decoder's cache of its encoder's tokens must be as long as those.
  std::int64_t source_tokens = few_tokens;
  const SettledSizes usual = sizes_.settle(known, rung_);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const TensorInfo& input = sizes_.declared()[i];
    for (std::size_t axis = 0; axis < std::min(input.shape.size(), usual.shapes[i].size()); ++axis) {
      if (input.shape[axis] == open_size && sizes_.roles().of(input, axis) == SizeRole::source_tokens)
        source_tokens = usual.shapes[i][axis];
    }
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    for (const std::size_t axis : open_axes(i, SizeRole::past))
      known[i].value()[axis] = mentions(inputs_[i].name, {"encoder", "cross"}) ? source_tokens : few_tokens;
  }
}

FedInput GeneratedInputs::make(std::size_t position, const SettledSizes& settled, Variant variant,
                               std::vector<Notice>& notices) const {
  Recipe recipe = recipe_for(position);
  recipe.seed += variant.number;
  recipe.pads_masks = variant.kind == CaseKind::padded;
  std::optional<FedInput> fed =
      recipe.range ? std::nullopt : derive_values(position, *target_, sizes_, settled, variant.kind);
  if (!fed) {
    TensorInfo input = inputs_[position];
    input.shape = settled.shapes[position];
    fed = generate(input, recipe, notices);
  }
  if (fed->tensor.size() == 0) fed->source = "empty";
  if (settled.is_guessed[position] && !target_->open_sizes_are_one) {
    fed->source += has_climbed_ ? "; the first sizes that ran" : "; usual sizes";
  }
  return std::move(*fed);
}

bool GeneratedInputs::climb() {
  rung_ = (rung_ + 1) % OpenSizes::rungs;
  return has_climbed_ = rung_ != 0;
}

bool GeneratedInputs::carries_a_cache() const {
  return std::ranges::any_of(target_->carried, [&](std::size_t position) {
    const TensorInfo& input = sizes_.declared()[position];
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (input.shape[axis] == open_size && sizes_.roles().of(input, axis) == SizeRole::past) return true;
    }
    return false;
  });
}

Recipe GeneratedInputs::recipe_for(std::size_t position) const {
  const TensorInfo& input = inputs_[position];
  Recipe recipe{.seed = seed_,
                .position = position,
                .range = takes_common_range(position) ? ranges_.others : ranges_.named[position]};
  if (const auto hint = target_->hints.find(input.name); hint != target_->hints.end()) recipe.hint = hint->second;
  if (const auto vendor_range = vendor_ranges_.find(input.dtype); vendor_range != vendor_ranges_.end())
    recipe.vendor_range = vendor_range->second;
  return recipe;
}

std::vector<CaseKind> GeneratedInputs::list_variants(const std::vector<FedInput>& fed) const {
  bool can_vary = false;
  std::set<CaseKind> special;
  const bool can_resize = target_->carried.empty() && std::ranges::all_of(fed, &FedInput::generated);
  for (std::size_t i = 0; i < fed.size(); ++i) {
    can_vary |= fed[i].random || (fed[i].generated && is_filled_as_mask(inputs_[i], recipe_for(i)));
    if (fed[i].varies_in != CaseKind::usual) special.insert(fed[i].varies_in);
    if (can_resize && !open_axes(i, SizeRole::batch).empty()) special.insert(CaseKind::batched);
    if (can_resize && !open_axes(i, SizeRole::past).empty() && fed[i].tensor.size() == 0)
      special.insert(CaseKind::filled_cache);
  }
  std::vector<CaseKind> kinds;
  if (can_vary) kinds = {CaseKind::usual, CaseKind::usual, CaseKind::padded};
  kinds.insert(kinds.end(), special.begin(), special.end());
  return kinds;
}

std::vector<std::size_t> GeneratedInputs::open_axes(std::size_t position, SizeRole role) const {
  const Shape& shape = inputs_[position].shape;
  const TensorInfo& declared = sizes_.declared()[position];
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; inputs_[position].rank_known && axis < shape.size(); ++axis) {
    if (shape[axis] == open_size && sizes_.roles().of(declared, axis) == role) axes.push_back(axis);
  }
  return axes;
}

bool GeneratedInputs::takes_common_range(std::size_t position) const {
  return !ranges_.named[position] && std::ranges::count(target_->carried, position) == 0 &&
         inputs_[position].dtype != DType::string;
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
  if (seed_ != 0 && !seed_has_other_use_ && std::ranges::none_of(fed, &FedInput::generated)) {
    fail(ErrorKind::usage, "--seed has no effect: no input is generated");
  }
}

}  // namespace inferometer
