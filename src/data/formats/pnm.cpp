#include <turbojpeg.h>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/formats/images.hpp"
#include "data/limits.hpp"

namespace inferometer {
namespace {

/// The header's fourth word, after the kind, the width and the height. 0 if it is no number.
int largest_value(std::string_view text) {
  std::string_view word;
  for (int words = 0; words < 4 && !text.empty();) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    word = text.substr(0, text.starts_with('#') ? text.find('\n') : text.find_first_of(" \t\r\n#"));
    text.remove_prefix(word.size());
    if (!word.starts_with('#')) ++words;
  }
  return parse_number<int>(word).value_or(0);
}

}  // namespace

DecodedImage read_pnm(const fs::path& path, std::string_view text) {
  const std::unique_ptr<void, void (*)(tjhandle)> decoder(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  if (!decoder) throw std::bad_alloc();
  const bool is_deep = largest_value(text) > 255;
  tj3Set(decoder.get(), TJPARAM_MAXPIXELS, limits::image_pixels);
  int width = 0;
  int height = 0;
  int pixel_format = TJPF_RGB;
  const auto load = [&](auto function) -> void* {
    return function(decoder.get(), path.c_str(), &width, 1, &height, &pixel_format);
  };
  const std::unique_ptr<void, void (*)(void*)> pixels(is_deep ? load(tj3LoadImage16) : load(tj3LoadImage8), tj3Free);
  // The library loses its reason when it loads such a file.
  if (!pixels) {
    fail(ErrorKind::file, "the image is cut short, damaged, or too large: the limit is {} pixels",
         limits::image_pixels);
  }
  const DType dtype = is_deep ? DType::uint16 : DType::uint8;
  const Shape shape{height, width, 3};
  return {Tensor(dtype, shape, Bytes(static_cast<const std::byte*>(pixels.get()), byte_count(dtype, shape)))};
}

}  // namespace inferometer
