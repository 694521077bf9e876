#include "core/byte_source.hpp"

#include <unistd.h>

#include "core/copy_bytes.hpp"
#include "core/errors.hpp"

namespace inferometer {

ByteSource open_bytes(const fs::path& path) {
  const auto file = std::make_shared<Descriptor>(open_for_reading(path));
  const auto read = [file](std::uint64_t offset, std::span<std::byte> out) {
    while (!out.empty()) {
      const ssize_t count = pread(file->get(), out.data(), out.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail(ErrorKind::file, "cannot read: {}", count < 0 ? system_reason() : "the file is cut short");
      out = out.subspan(count);
      offset += count;
    }
  };
  return {static_cast<std::uint64_t>(std::max<off_t>(lseek(file->get(), 0, SEEK_END), 0)), read};
}

ByteSource view_bytes(Bytes bytes) {
  const auto read = [bytes](std::uint64_t offset, std::span<std::byte> out) {
    if (offset > bytes.size() || out.size() > bytes.size() - offset) fail(ErrorKind::file, "the file is cut short");
    copy_bytes(bytes.subspan(offset, out.size()), out.data());
  };
  return {bytes.size(), read};
}

}  // namespace inferometer
