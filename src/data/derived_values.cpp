#include "data/derived_values.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "core/text.hpp"
#include "data/convert.hpp"

namespace inferometer {
namespace {

constexpr std::int64_t usual_sample_rate = 16000;
constexpr std::int64_t other_sample_rate = 8000;
constexpr double other_factor = 1.25;
/// More floats than this are data, whatever their name.
constexpr std::size_t most_factors = 4;

struct Pattern {
  std::vector<double> values;  ///< They repeat until the tensor is full.
  std::string source;
  CaseKind varies_in = CaseKind::usual;
  double other_value = 0;  ///< That kind of case has it in every place.

  Pattern varying(CaseKind kind, double value) const { return {values, source, kind, value}; }
};

Pattern all(std::int64_t value, std::string_view reason) {
  return {{static_cast<double>(value)}, format("all {} ({})", value, reason)};
}

Pattern counting(std::int64_t first, std::int64_t count, std::string_view reason) {
  if (count < 2) return all(first, reason);
  Pattern pattern{std::vector<double>(count), format("counting from {} ({})", first, reason)};
  std::iota(pattern.values.begin(), pattern.values.end(), static_cast<double>(first));
  return pattern;
}

/// What comes before the ending of a name such as "input_lengths". Nothing for any other name.
std::optional<std::string> stem_of_length(const std::string& name) {
  for (const std::string_view ending : {"lengths", "length", "lens", "len"}) {
    if (!name.ends_with(ending)) continue;
    std::string stem = name.substr(0, name.size() - ending.size());
    if (stem.ends_with('_')) stem.pop_back();
    return stem;
  }
  return std::nullopt;
}

class Deriver {
 public:
  Deriver(std::size_t position, const DataTarget& target, const OpenSizes& sizes, const SettledSizes& settled)
      : position_(position),
        target_(target),
        sizes_(sizes),
        settled_(settled),
        input_(target.inputs[position]),
        shape_(settled.shapes[position]),
        name_(undecorated(input_.name)) {}

  std::optional<FedInput> derive(CaseKind kind) const {
    if (input_.dtype == DType::string) return structure();
    auto pattern = std::ranges::count(target_.carried, position_) != 0 ? Pattern{{0}, "zeros"} : find_pattern();
    if (!pattern) return std::nullopt;
    if (kind != CaseKind::usual && kind == pattern->varies_in) pattern->values = {pattern->other_value};
    const ValueLimits limits = value_limits(input_.dtype);
    if (std::ranges::max(pattern->values) > limits.highest) return std::nullopt;
    Tensor real(DType::float64, shape_);
    const auto values = real.values<double>();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = pattern->values[i % pattern->values.size()];
    Converted stored = convert(std::move(real), {.quantize = input_.quantization, .dtype = input_.dtype});
    return FedInput{.name = input_.name,
                    .tensor = std::move(stored.tensor),
                    .source = pattern->source,
                    .generated = true,
                    .varies_in = pattern->varies_in};
  }

 private:
  std::optional<Pattern> find_pattern() const {
    const auto hint = target_.hints.find(input_.name);
    if (input_.quantization) return std::nullopt;
    if (hint != target_.hints.end() && hint->second.is_choice) return choice(hint->second);
    const std::size_t count = element_count(shape_);
    const DTypeTraits& type = traits(input_.dtype);
    if (count == 1 && mentions(name_, {"use_cache", "use_past"})) {
      return all(settled_.past > 0 ? 1 : 0, settled_.past > 0 ? "the cache is filled" : "the cache is empty");
    }
    if (count == 1 && is_sample_rate(input_)) {
      return settled_.sample_rate
                 ? all(*settled_.sample_rate, "the sound's rate")
                 : all(usual_sample_rate, "a sample rate").varying(CaseKind::other_settings, other_sample_rate);
    }
    if (const auto sides = picture_size()) return sides;
    if (type.kind == DTypeKind::floating && count <= most_factors && mentions(name_, {"speed", "scale"})) {
      // Several may be those of a Resize, which runtimes take only for some axes.
      const Pattern neutral = all(1, "a neutral factor");
      return count == 1 ? neutral.varying(CaseKind::other_settings, other_factor) : neutral;
    }
    if (!type.is_integer()) return std::nullopt;
    if (name_ == "beam_idx") return counting(0, static_cast<std::int64_t>(count), "each beam continues itself");
    if (mentions(name_, {"position_id", "cache_position"}) || name_ == "positions" || name_ == "input_pos") {
      return counting(settled_.past, shape_.empty() ? 1 : shape_.back(), "positions");
    }
    const bool is_one_for_each_row = shape_.size() < 2 || std::cmp_equal(count, shape_[0]);
    return is_one_for_each_row ? length(hint != target_.hints.end() && hint->second.reason == is_a_length)
                               : std::nullopt;
  }

  Pattern choice(const ValueHint& hint) const {
    const double other = is_sample_rate(input_) && hint.high != other_sample_rate ? other_sample_rate
                         : hint.high > 0                                          ? static_cast<double>(hint.high - 1)
                                                                                  : 1;
    return all(hint.high, hint.reason).varying(CaseKind::other_settings, other);
  }

  std::optional<Pattern> picture_size() const {
    const bool is_named = mentions(name_, {"im_shape", "image_shape", "image_size", "im_size", "target_size"});
    if (!is_named || !settled_.picture || shape_.empty() || shape_.back() != 2) return std::nullopt;
    return Pattern{{settled_.picture->begin(), settled_.picture->end()},
                   format("{} (the picture's size)", join(*settled_.picture))};
  }

  std::optional<Pattern> length(bool graph_says_so) const {
    if (const auto found = target_.sizes.lengths.find(input_.name); found != target_.sizes.lengths.end()) {
      const auto& [sequence, axis] = found->second;
      const Shape& shape = settled_.shapes[require_tensor(target_.inputs, sequence, "input")];
      const bool is_an_end = graph_says_so || stem_of_length(name_) || has_length_at(sequence, axis);
      if (axis < shape.size() && is_an_end) return length_of(sequence, shape[axis]);
    }
    if (name_ == "seqlens_k") return all(settled_.past + settled_.tokens - 1, "the last position");
    const auto stem = stem_of_length(name_);
    if ((!stem && !graph_says_so) || mentions(name_, {"max", "min", "new", "cache", "out"})) return std::nullopt;
    if (mentions(name_, {"past"})) return all(settled_.past, "the length of the cache");
    if (mentions(name_, {"total"})) return all(settled_.past + settled_.tokens, "the length with the cache");
    for (const bool must_be_named : {true, false}) {
      for (std::size_t i = 0; i < target_.inputs.size(); ++i) {
        const std::string& name = target_.inputs[i].name;
        const bool is_named = stem && !stem->empty() && undecorated(name).starts_with(*stem);
        if (i == position_ || (must_be_named && !is_named)) continue;
        if (const auto axis = length_axis(i, is_named || !graph_says_so))
          return length_of(name, settled_.shapes[i][*axis]);
      }
    }
    return std::nullopt;
  }

  static Pattern length_of(const std::string& sequence, std::int64_t size) {
    const Pattern whole = all(size, format("the length of {}", sequence));
    return size < 2 ? whole : whole.varying(CaseKind::shortened, std::ceil(static_cast<double>(size) / 2));
  }

  bool has_length_at(const std::string& name, std::size_t axis) const {
    const TensorInfo& input = sizes_.declared()[require_tensor(target_.inputs, name, "input")];
    return axis < input.shape.size() && input.shape[axis] == open_size && is_length(sizes_.roles().of(input, axis));
  }

  /// Of three fixed axes, either of the last two could be time.
  std::optional<std::size_t> length_axis(std::size_t position, bool may_be_fixed) const {
    const TensorInfo& input = sizes_.declared()[position];
    if (input.shape.size() != settled_.shapes[position].size()) return std::nullopt;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (has_length_at(input.name, axis)) return axis;
    }
    return may_be_fixed && input.shape.size() == 2 && input.shape[1] > 1 ? std::optional<std::size_t>(1) : std::nullopt;
  }

  /// The shapes of a sequence's items. Values with the rank of one item are one.
  std::optional<FedInput> structure() const {
    for (const auto& [name, stack] : target_.sizes.stacks) {
      if (structure_name(name, false) != input_.name) continue;
      Shape item = settled_.shapes[require_tensor(target_.inputs, name, "input")];
      std::int64_t count = 1;
      if (item.size() >= stack.shape.size()) {
        count = item.front();
        item.erase(item.begin());
      }
      FedInput fed{input_.name, Tensor(DType::string, {count}), format("the shapes of the items of {}", name), true};
      std::ranges::fill(fed.tensor.strings(), shape_argument(item));
      return fed;
    }
    return std::nullopt;
  }

  std::size_t position_;
  const DataTarget& target_;
  const OpenSizes& sizes_;
  const SettledSizes& settled_;
  const TensorInfo& input_;
  const Shape& shape_;
  std::string name_;
};

}  // namespace

std::optional<FedInput> derive_values(std::size_t position, const DataTarget& target, const OpenSizes& sizes,
                                      const SettledSizes& settled, CaseKind kind) {
  return Deriver(position, target, sizes, settled).derive(kind);
}

}  // namespace inferometer
