#pragma once

#include "core/byte_source.hpp"

namespace inferometer {

/// A file in a zip archive, as its central directory describes it.
struct ZipEntry {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t header_offset = 0;
  std::uint32_t checksum = 0;
  std::uint16_t method = 0;
  bool encrypted = false;

  bool is_stored() const { return method == 0; }
};

/// Other bytes may come before the archive, whether or not its offsets count them.
std::vector<ZipEntry> list_zip(const ByteSource& archive);

/// Where the entry's packed bytes start in the archive.
std::uint64_t start_of_zip_entry(const ByteSource& archive, const ZipEntry& entry);

/// Unpacks a stored or deflated entry as it is read, and compares the checksum at its end. Going back in a deflated one
/// starts again.
ByteSource open_zip_entry(const ByteSource& archive, const ZipEntry& entry);

}  // namespace inferometer
