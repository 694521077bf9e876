#pragma once

#include <cstdint>
#include <functional>

#include "core/files.hpp"

namespace inferometer {

/// Fills `out` from `offset` on, or throws a file error.
using ReadAt = std::function<void(std::uint64_t offset, std::span<std::byte> out)>;

/// A file, or a member of an archive.
struct ByteSource {
  std::uint64_t size = 0;
  ReadAt read;
};

ByteSource open_bytes(const fs::path& path);
/// The bytes must outlive the source.
ByteSource view_bytes(Bytes bytes);

}  // namespace inferometer
