#include "models/tflite/flex_number.hpp"

#include <algorithm>

#include "core/text.hpp"

// A FlexBuffer ends in its root's offset, type and width. Offsets point backwards. Before a map's values stand the
// offset of its keys, their width and their count; after the values, a type for each.

namespace inferometer::tflite {
namespace {

Bytes flex_bytes(Bytes buffer, std::uint64_t place, std::uint64_t count) {
  ByteReader reader(buffer);
  reader.take(place);
  return reader.take(count);
}

std::uint64_t flex_word(Bytes buffer, std::uint64_t place, std::uint64_t width) {
  const Bytes bytes = flex_bytes(buffer, place, std::clamp<std::uint64_t>(width, 1, 8));
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  return word;
}

std::uint64_t flex_target(Bytes buffer, std::uint64_t place, std::uint64_t width) {
  return place - flex_word(buffer, place, width);
}

}  // namespace

std::uint32_t flex_number(Bytes map, std::string_view key) {
  constexpr std::uint64_t signed_type = 1;
  constexpr std::uint64_t unsigned_type = 2;
  constexpr std::uint64_t map_type = 9;
  constexpr std::uint64_t most_keys = 64;  // many operators may share one buffer, so the work on it is bounded
  if (map.size() < 3) return 0;
  const std::uint64_t root_width = flex_word(map, map.size() - 1, 1);
  const std::uint64_t root_type = flex_word(map, map.size() - 2, 1);
  if (root_type >> 2 != map_type) return 0;
  const std::uint64_t width = std::uint64_t{1} << (root_type & 3);
  const std::uint64_t values = flex_target(map, map.size() - 2 - root_width, root_width);
  const std::uint64_t keys = flex_target(map, values - 3 * width, width);
  const std::uint64_t key_width = flex_word(map, values - 2 * width, width);
  const std::uint64_t count = flex_word(map, values - width, width);
  const std::string wanted = std::string(key) + '\0';
  for (std::uint64_t i = 0; i < std::min(count, most_keys); ++i) {
    const std::uint64_t name = flex_target(map, keys + i * key_width, key_width);
    if (!as_text(flex_bytes(map, name, map.size() - name)).starts_with(wanted)) continue;
    const std::uint64_t type = flex_word(map, values + count * width + i, 1) >> 2;
    return type == signed_type || type == unsigned_type ? flex_word(map, values + i * width, width) : 0;
  }
  return 0;
}

}  // namespace inferometer::tflite
