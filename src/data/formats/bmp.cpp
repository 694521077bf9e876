// libjpeg-turbo reads BMP too, but not the version 4 and 5 headers that most programs write today.

#include "core/byte_reader.hpp"
#include "data/formats/images.hpp"

namespace inferometer {
namespace {

constexpr std::size_t file_header_size = 14;

template <class Value>
Value value_at(Bytes bytes, std::size_t offset) {
  ByteReader reader(bytes);
  reader.take(offset);
  return reader.read<Value>();
}

/// Whether pixels are palette indices, or bytes in the order blue, green, red.
bool is_plain(Bytes bytes, unsigned bits) {
  constexpr std::uint32_t bit_fields = 3;
  const auto compression = value_at<std::uint32_t>(bytes, 30);
  if (compression != bit_fields)
    return compression == 0 && (bits == 1 || bits == 4 || bits == 8 || bits == 24 || bits == 32);
  return bits == 32 && value_at<std::uint32_t>(bytes, 54) == 0xff0000 && value_at<std::uint32_t>(bytes, 58) == 0xff00 &&
         value_at<std::uint32_t>(bytes, 62) == 0xff;
}

}  // namespace

DecodedImage read_bmp(Bytes bytes) {
  const auto pixels_offset = value_at<std::uint32_t>(bytes, 10);
  const auto header_size = value_at<std::uint32_t>(bytes, 14);
  const std::int64_t width = value_at<std::int32_t>(bytes, 18);
  const std::int64_t signed_height = value_at<std::int32_t>(bytes, 22);  // negative if the top row comes first
  const std::int64_t height = std::abs(signed_height);
  const unsigned bits = value_at<std::uint16_t>(bytes, 28);
  if (header_size < 40 || !is_plain(bytes, bits)) {
    fail(ErrorKind::file, "only uncompressed Windows BMP images of 1, 4, 8, 24 or 32 bits are read. Save it as PNG");
  }
  check_image_size(width, height);

  ByteReader reader(bytes);
  ByteReader headers(reader.take(pixels_offset));
  headers.take(file_header_size + header_size);
  const Bytes palette = headers.rest();
  const std::size_t row_size = (width * bits + 31) / 32 * 4;
  const Bytes rows = reader.take(row_size * height);

  Tensor image(DType::uint8, {height, width, bits == 32 ? 4 : 3});
  std::byte* out = image.bytes().data();
  for (std::int64_t y = 0; y < height; ++y) {
    const Bytes row = rows.subspan((signed_height < 0 ? y : height - 1 - y) * row_size);
    for (std::int64_t x = 0; x < width; ++x) {
      const std::byte* colour = &row[x * bits / 8];
      if (bits <= 8) {
        const std::size_t index =
            (std::to_integer<unsigned>(*colour) >> (8 - bits - x * bits % 8)) & ((1U << bits) - 1);
        if (index >= palette.size() / 4)
          fail(ErrorKind::file, "the image is damaged: its palette lacks colour {}", index);
        colour = &palette[index * 4];
      }
      for (int channel = 2; channel >= 0; --channel) *out++ = colour[channel];
      if (bits == 32) *out++ = colour[3];
    }
  }
  return {std::move(image)};
}

}  // namespace inferometer
