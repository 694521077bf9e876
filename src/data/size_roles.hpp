#pragma once

#include <optional>
#include <span>

#include "core/feed.hpp"

namespace inferometer {

/// What an open size counts.
enum class SizeRole {
  batch,
  tokens,         ///< Those of this call.
  source_tokens,  ///< Those that a decoder's encoder has read.
  past,           ///< The tokens that a cache holds.
  total,          ///< Past and present tokens together.
  frames,         ///< Vectors in a row, as of a spectrogram or a cloud of points.
  samples,        ///< Of sound.
  chunk,          ///< The samples that a streaming model takes at a time.
  height,
  width,
  small_side,  ///< Of a volume or a map of features.
  channels,
  head_size,
};

/// Whether it is the length of a sequence that a model reads in full.
bool is_length(SizeRole role);

/// Tells each axis's role from its name, its place, its input and the graph.
class SizeRoles {
 public:
  /// `inputs` are as the model declares them. The hints must outlive this object.
  SizeRoles(std::span<const TensorInfo> inputs, const ValueHints& values, const SizeHints& sizes);

  SizeRole of(const TensorInfo& input, std::size_t axis) const;
  bool has_cache() const { return has_cache_; }
  bool holds_tokens(const TensorInfo& input) const;

 private:
  std::optional<SizeRole> by_name(const std::string& name, const TensorInfo& input, std::size_t axis) const;
  SizeRole by_axis(const TensorInfo& input, std::size_t axis) const;
  SizeRole length_of(const TensorInfo& input, std::size_t axis) const;
  bool holds_sound(const TensorInfo& input) const;
  SizeRole sound_length() const { return has_state_ ? SizeRole::chunk : SizeRole::samples; }

  const ValueHints* values_;
  const SizeHints* sizes_;
  bool has_cache_ = false;
  bool has_state_ = false;
  bool has_sample_rate_ = false;
  bool has_tokens_ = false;
  bool has_sound_ = false;
};

/// Empty for an axis that has none, or only a placeholder.
std::string dim_name(const TensorInfo& input, std::size_t axis);
/// Whether the name of an axis that is taken for a batch gives no cause for doubt.
bool is_plainly_a_batch(const std::string& name);
bool is_sample_rate(const TensorInfo& input);

}  // namespace inferometer
