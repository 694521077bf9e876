#include "data/size_roles.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "core/text.hpp"

namespace inferometer {
namespace {

bool is_real(const TensorInfo& input) { return input.quantization || traits(input.dtype).kind == DTypeKind::floating; }

bool is_cache(const TensorInfo& input) { return input.shape.size() >= 3 && mentions(input.name, {"past", "cache"}); }

bool is_state(const TensorInfo& input) {
  const std::string name = undecorated(input.name);
  return is_one_of(name, {"h", "c", "h0", "c0", "h_0", "c_0", "hx", "cx", "h_in", "c_in", "initial_h", "initial_c"}) ||
         (mentions(name, {"state"}) && !mentions(name, {"hidden_states", "last_hidden", "encoder"}));
}

/// More channels than two before the last axis are those of a spectrogram.
bool is_shaped_as_sound(const TensorInfo& input) {
  return is_real(input) && (input.shape.size() < 3 || input.shape[input.shape.size() - 2] <= 2);
}

bool is_few_channels(std::int64_t size) { return size >= 1 && size <= 4; }

bool has_channels_last(const Shape& shape) {
  const std::int64_t first = shape[shape.size() - 3];
  return shape.back() != open_size &&
         (first == open_size || (is_few_channels(shape.back()) && !is_few_channels(first)));
}

/// A picture has few channels. With more it is a map of features, which is far smaller.
SizeRole side_of(const TensorInfo& input, SizeRole side) {
  const Shape& shape = input.shape;
  if (shape.size() != 4) return shape.size() > 4 ? SizeRole::small_side : side;
  const std::int64_t channels = has_channels_last(shape) ? shape[3] : shape[1];
  return channels > 4 || (channels == 4 && mentions(input.name, {"latent", "sample"})) ? SizeRole::small_side : side;
}

}  // namespace

bool is_length(SizeRole role) {
  return role == SizeRole::tokens || role == SizeRole::source_tokens || role == SizeRole::frames ||
         role == SizeRole::samples || role == SizeRole::chunk;
}

std::string dim_name(const TensorInfo& input, std::size_t axis) {
  if (axis >= input.dim_names.size()) return "";
  // Some converters give all open sizes one name, which then says nothing of their being equal.
  const std::string& name = input.dim_names[axis];
  const bool is_shared_with_batch =
      input.shape.size() > 3 && name == input.dim_names[0] && std::ranges::count(input.dim_names, name) > 1;
  return is_shared_with_batch || is_one_of(lower_case(name), {"?", "none", "-1", "unk", "unknown", "dynamic"}) ? ""
                                                                                                               : name;
}

bool is_plainly_a_batch(const std::string& name) {
  const auto is_letter = [](char each) { return each >= 'a' && each <= 'z'; };
  return std::ranges::count_if(lower_case(name), is_letter) < 4 ||
         mentions(name, {"batch", "unk", "dynamic", "dim", "sample", "beam", "channel", "none"});
}

bool is_sample_rate(const TensorInfo& input) {
  return is_one_of(undecorated(input.name), {"sr", "sample_rate", "sampling_rate", "samplerate"});
}

SizeRoles::SizeRoles(std::span<const TensorInfo> inputs, const ValueHints& values, const SizeHints& sizes)
    : values_(&values), sizes_(&sizes) {
  for (const TensorInfo& input : inputs) {
    has_state_ |= is_state(input);
    has_sample_rate_ |= is_sample_rate(input);
    has_tokens_ |= holds_tokens(input);
  }
  has_sound_ = std::ranges::any_of(inputs, [&](const TensorInfo& input) { return holds_sound(input); });
  for (const TensorInfo& input : inputs) {
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      has_cache_ |= input.shape[axis] == open_size && of(input, axis) == SizeRole::past;
    }
  }
}

SizeRole SizeRoles::of(const TensorInfo& input, std::size_t axis) const {
  const auto meaning = sizes_->meanings.find({input.name, axis});
  const std::string name = meaning != sizes_->meanings.end() ? meaning->second : lower_case(dim_name(input, axis));
  // PyTorch makes such names from the input's own.
  const auto named = mentions(name, {"_dynamic_axes_"}) ? std::nullopt : by_name(name, input, axis);
  return named ? *named : by_axis(input, axis);
}

bool SizeRoles::holds_tokens(const TensorInfo& input) const {
  constexpr std::int64_t least_vocabulary = 16;
  const auto hint = values_->find(input.name);
  return (hint != values_->end() && hint->second.high - hint->second.low >= least_vocabulary) ||
         (!is_real(input) && mentions(input.name, {"input_ids", "token", "phoneme"}));
}

std::optional<SizeRole> SizeRoles::by_name(const std::string& name, const TensorInfo& input, std::size_t axis) const {
  const bool is_last = axis + 1 == input.shape.size();
  if (mentions(name, {"batch"}) || is_one_of(name, {"b", "bs", "bsz"})) return SizeRole::batch;
  if (mentions(name, {"total"}) || (mentions(name, {"past"}) && mentions(name, {"+"}))) return SizeRole::total;
  if (mentions(name, {"past"})) return SizeRole::past;
  if (mentions(name, {"head_dim", "head_size", "kv_cache_dim"})) return SizeRole::head_size;
  if (mentions(name, {"height"}) || name == "h") return side_of(input, SizeRole::height);
  if (mentions(name, {"width"}) || name == "w") return side_of(input, SizeRole::width);
  if (mentions(name, {"channel"}) && input.shape.size() > 3) return SizeRole::channels;
  if (mentions(name, {"channel", "beam"})) return SizeRole::batch;  // one of either is usual
  if (mentions(name, {"sample", "audio", "wave"}) && is_last && is_shaped_as_sound(input)) return sound_length();
  if (mentions(name, {"node", "edge", "point", "atom", "vertices", "boxes"})) return SizeRole::frames;
  const bool is_time = mentions(name, {"seq", "len", "token", "phoneme", "frame", "time", "step"}) || name == "t";
  if (!is_time || is_cache(input)) return std::nullopt;
  return input.shape.size() > 4 ? SizeRole::small_side : length_of(input, axis);
}

SizeRole SizeRoles::by_axis(const TensorInfo& input, std::size_t axis) const {
  const Shape& shape = input.shape;
  const std::size_t from_end = shape.size() - 1 - axis;
  if (is_cache(input)) {
    if (from_end == 0) return SizeRole::head_size;
    if (from_end > 1) return SizeRole::batch;
    return mentions(input.name, {"encoder", "cross"}) ? SizeRole::source_tokens : SizeRole::past;
  }
  const bool is_lone_picture = shape.size() == 3 && shape[1] == open_size &&
                               ((shape[0] == open_size && shape[2] == 3) || (shape[0] == 3 && shape[2] == open_size));
  if (is_lone_picture && !is_state(input)) {
    return axis == (shape[0] == 3 ? 1 : 0) ? SizeRole::height : SizeRole::width;
  }
  if (shape.size() == 1) return holds_tokens(input) || holds_sound(input) ? length_of(input, axis) : SizeRole::batch;
  if (axis == 0 || is_state(input)) return SizeRole::batch;
  if (shape.size() < 4) return length_of(input, axis);
  if (has_channels_last(shape)) return side_of(input, from_end == 1 ? SizeRole::width : SizeRole::height);
  return axis == 1 ? SizeRole::channels : side_of(input, from_end == 0 ? SizeRole::width : SizeRole::height);
}

SizeRole SizeRoles::length_of(const TensorInfo& input, std::size_t axis) const {
  const bool is_last = axis + 1 == input.shape.size();
  const std::string names = input.name + " " + dim_name(input, axis);
  const bool masks_sound = has_sound_ && !has_tokens_ && mentions(input.name, {"mask"});
  if (is_last && (holds_sound(input) || masks_sound)) return sound_length();
  if (mentions(names, {"encoder", "source", "memory"})) return SizeRole::source_tokens;
  if (is_last && has_cache_ && mentions(input.name, {"mask"})) return SizeRole::total;
  const bool is_text = !is_real(input) || holds_tokens(input) || mentions(input.name, {"embed", "mask"});
  return is_text ? SizeRole::tokens : SizeRole::frames;
}

bool SizeRoles::holds_sound(const TensorInfo& input) const {
  if (!is_shaped_as_sound(input) || is_state(input)) return false;
  return has_sample_rate_ || mentions(input.name, {"audio", "wav", "pcm", "speech", "signal", "input_values"});
}

}  // namespace inferometer
