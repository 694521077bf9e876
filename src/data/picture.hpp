#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/layout.hpp"

namespace inferometer {

struct Preparation {
  Layout layout = Layout::unknown;
  /// The picture is scaled to this and cropped. Without it, the picture is stretched.
  std::optional<std::int64_t> shorter_side;
  bool is_bgr = false;
};

struct FittedPicture {
  Tensor pixels;                   ///< Of the picture's type, in the input's shape.
  Layout layout;                   ///< Unknown if the input has no axis for channels.
  std::vector<std::string> steps;  ///< What was done.
  bool is_framed = false;          ///< The input has a height and a width.
  bool has_colours = false;
};

/// Resizes uint8 or uint16 pixels (height, width, RGB) and lays them out for the input. An open size is not cropped or
/// stretched.
FittedPicture fit_picture(Tensor picture, const TensorInfo& input, const Preparation& preparation);

}  // namespace inferometer
