#pragma once

#include <cstddef>
#include <cstdint>

// What a data file may ask of us. docs/data.md lists the same figures.

namespace inferometer::limits {

inline constexpr std::size_t npy_header_bytes = 65'536;
/// An archive is refused if it unpacks to more than this, and to more than `zip_ratio` times its own size.
inline constexpr std::uint64_t zip_free_bytes = 256'000'000;
inline constexpr std::uint64_t zip_ratio = 200;
inline constexpr int image_pixels = 64'000'000;
inline constexpr int jpeg_scans = 100;
inline constexpr std::size_t json_bytes = 64'000'000;
inline constexpr int json_depth = 34;
inline constexpr int folder_depth = 8;
/// Cases with no elements take no room in a file, but they take time.
inline constexpr std::size_t empty_cases = 1'000'000;

}  // namespace inferometer::limits
