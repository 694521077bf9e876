#pragma once

#include <string>

#include "core/files.hpp"
#include "inferometer/tensor.hpp"

// One decoder for each format of image. `read_image` chooses among them.

namespace inferometer {

struct DecodedImage {
  Tensor pixels;     ///< uint8 or uint16, as height, width and RGB or RGBA, the way round that the file stores them.
  std::string exif;  ///< With or without the "Exif" that starts it in a JPEG.
};

DecodedImage read_bmp(Bytes bytes);
DecodedImage read_jpeg(Bytes bytes);
DecodedImage read_png(Bytes bytes);
DecodedImage read_pnm(const fs::path& path, std::string_view text);
DecodedImage read_webp(Bytes bytes);

/// Refuses an image that is empty or over the limit.
void check_image_size(std::int64_t width, std::int64_t height);

}  // namespace inferometer
