#include "models/torch_archive.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "models/format.hpp"

namespace inferometer {

TorchArchive::TorchArchive(Bytes bytes) : source_(view_bytes(bytes)) {
  const std::vector<ZipEntry> entries = list_zip(source_);
  std::string root = entries.empty() ? "" : entries[0].name.substr(0, entries[0].name.find('/') + 1);
  // Older compiled packages have no such folder, and may hold nothing outside data/aotinductor.
  const auto is_inside = [&](const ZipEntry& entry) {
    return entry.name.starts_with(root) && !entry.name.starts_with("data/aotinductor/");
  };
  if (!std::ranges::all_of(entries, is_inside)) root.clear();
  for (const ZipEntry& entry : entries) {
    if (!entry.name.ends_with('/')) members_.insert_or_assign(entry.name.substr(root.size()), entry);
  }
}

std::optional<TorchArchive> TorchArchive::try_open(Bytes bytes) try {
  return has_magic(bytes, 0, "PK\3\4") ? std::optional(TorchArchive(bytes)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::vector<std::string> TorchArchive::names_under(const std::string& folder) const {
  std::vector<std::string> names;
  for (auto each = members_.lower_bound(folder); each != members_.end() && each->first.starts_with(folder); ++each) {
    names.push_back(each->first);
  }
  return names;
}

const ZipEntry& TorchArchive::member(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) fail(ErrorKind::file, "the archive is damaged: it lacks {}", printable(name));
  return found->second;
}

std::string TorchArchive::read(const std::string& name) const {
  constexpr std::uint64_t most_compression = 200;
  const ZipEntry& entry = member(name);
  const ByteSource content = open_zip_entry(source_, entry);
  if (entry.size / most_compression > entry.packed_size)
    fail(ErrorKind::file, "the archive is damaged: {} claims far more than it holds", printable(name));
  std::string text(entry.size, '\0');
  content.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void TorchArchive::verify_checksums() const {
  std::uint64_t bytes_left = source_.size;
  for (const auto& [name, entry] : members_) {
    // Members may overlap, so a small file could list the same bytes without end.
    if (entry.packed_size > bytes_left) fail(ErrorKind::file, "the archive is damaged: it lists more than it holds");
    bytes_left -= entry.packed_size;
    with_context(printable(name), [this, &each = entry] {
      const ByteSource content = open_zip_entry(source_, each);
      std::byte last{};
      // The writer can be told to leave checksums out.
      if (each.size > 0 && each.checksum != 0) content.read(each.size - 1, {&last, 1});
    });
  }
}

}  // namespace inferometer
