#pragma once

#include "inferometer/tensor.hpp"

// Operations on uint8 or uint16 pixels, held as height, width and channels.

namespace inferometer {

/// Luma by ITU-R BT.601, as one channel.
Tensor to_grey(const Tensor& rgb);

Tensor to_bgr(Tensor rgb);

/// A part of an axis that has been scaled to `scaled` pixels.
struct Window {
  std::int64_t scaled = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Bilinear, with the filter widened when shrinking so that every pixel counts. Only the window is computed.
Tensor resize_axis(Tensor picture, std::size_t axis, const Window& window);

/// The first three channels, turned and mirrored as an EXIF orientation from 1 to 8 says.
Tensor upright_rgb(Tensor picture, int orientation);

/// Whether a fourth channel varies while the first three do not.
bool lies_in_alpha(const Tensor& picture);

}  // namespace inferometer
