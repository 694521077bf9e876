#include "core/zip.hpp"

#include <zlib.h>

#include <algorithm>

#include "core/byte_reader.hpp"

// The records are those of PKWARE's APPNOTE.TXT, section 4.3.

namespace inferometer {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U16 deflated = 8;
constexpr std::size_t chunk_size = 1 << 16;

void require(bool is_sound, std::string_view fault) {
  if (!is_sound) fail(ErrorKind::file, "the archive is cut short or damaged ({})", fault);
}

std::string read_at(const ByteSource& archive, U64 offset, U64 size) {
  require(offset <= archive.size && size <= archive.size - offset, "a part lies beyond its end");
  std::string bytes(size, '\0');
  archive.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

template <class Number>
Number number_at(std::string_view record, std::size_t offset) {
  ByteReader reader(as_bytes(record));
  reader.take(offset);
  return reader.read<Number>();
}

struct Directory {
  std::string records;
  U64 shift = 0;  ///< The bytes before the archive that its offsets leave out.
};

Directory read_directory(const ByteSource& archive) {
  constexpr std::size_t end_size = 22;
  constexpr std::size_t locator_size = 20;
  const U64 tail_size = std::min<U64>(archive.size, locator_size + end_size + UINT16_MAX);  // a comment may follow
  const std::string tail = read_at(archive, archive.size - tail_size, tail_size);
  require(tail.size() >= end_size, "it has no directory");
  const std::size_t end = tail.rfind("PK\5\6", tail.size() - end_size);
  require(end != std::string::npos, "it has no directory");
  if (end < locator_size || tail.compare(end - locator_size, 4, "PK\6\7") != 0) {
    const U64 offset = number_at<U32>(tail, end + 16);
    const U64 size = number_at<U32>(tail, end + 12);
    const U64 found_end = archive.size - tail_size + end;
    const U64 shift = found_end - std::min(found_end, offset + size);
    return {read_at(archive, offset + shift, size), shift};
  }
  const std::string wide_end = read_at(archive, number_at<U64>(tail, end - locator_size + 8), 56);
  require(wide_end.starts_with("PK\6\6"), "it has no directory");
  return {read_at(archive, number_at<U64>(wide_end, 48), number_at<U64>(wide_end, 40))};
}

/// A field that is all ones has its value in the extra record of kind 1.
void widen(ZipEntry& entry, ByteReader extras) {
  while (extras.rest().size() >= 4) {
    const auto kind = extras.read<U16>();
    ByteReader values(extras.take(extras.read<U16>()));
    for (U64* field : {&entry.size, &entry.packed_size, &entry.header_offset}) {
      if (kind == 1 && *field == UINT32_MAX) *field = values.read<U64>();
    }
  }
}

class Unpacker {
 public:
  Unpacker(ByteSource archive, ZipEntry entry)
      : archive_(std::move(archive)), entry_(std::move(entry)), start_(start_of_zip_entry(archive_, entry_)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker() { inflateEnd(&stream_); }

  void read(U64 offset, std::span<std::byte> out) {
    if (out.empty()) return;
    require(offset <= entry_.size && out.size() <= entry_.size - offset, "its data ends early");
    if (entry_.is_stored() && offset < position_) {
      skip_to(entry_.size);  // once its checksum is known to be right, it can be read anywhere
      return archive_.read(start_ + offset, out);
    }
    if (offset < position_) {
      inflateReset(&stream_);
      position_ = fed_ = checksum_ = stream_.avail_in = 0;
    }
    skip_to(offset);
    for (; out.size() > chunk_size; out = out.subspan(chunk_size)) take(out.first(chunk_size));
    take(out);
  }

 private:
  void skip_to(U64 offset) {
    std::vector<std::byte> skipped(std::min<U64>(offset - position_, chunk_size));
    while (position_ < offset) take(std::span(skipped).first(std::min<U64>(skipped.size(), offset - position_)));
  }

  void take(std::span<std::byte> out) {
    entry_.is_stored() ? archive_.read(start_ + position_, out) : inflate_into(out);
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(out.data()), out.size());
    position_ += out.size();
    require(position_ < entry_.size || checksum_ == entry_.checksum, "its data fails its checksum");
  }

  void inflate_into(std::span<std::byte> out) {
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        packed_ = read_at(archive_, start_ + fed_, std::min<U64>(entry_.packed_size - fed_, chunk_size));
        fed_ += packed_.size();
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = packed_.size();
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      require(status == Z_OK || (status == Z_STREAM_END && stream_.avail_out == 0), "its data does not unpack");
    }
  }

  ByteSource archive_;
  ZipEntry entry_;
  U64 start_;
  U64 position_ = 0;
  U64 fed_ = 0;
  uLong checksum_ = 0;
  std::string packed_;
  z_stream stream_{};
};

}  // namespace

std::vector<ZipEntry> list_zip(const ByteSource& archive) {
  const Directory directory = read_directory(archive);
  std::vector<ZipEntry> entries;
  for (ByteReader reader(as_bytes(directory.records)); !reader.rest().empty();) {
    const std::string_view record = as_text(reader.take(46));
    require(record.starts_with("PK\1\2"), "its directory is malformed");
    entries.push_back({.name = std::string(as_text(reader.take(number_at<U16>(record, 28)))),
                       .size = number_at<U32>(record, 24),
                       .packed_size = number_at<U32>(record, 20),
                       .header_offset = number_at<U32>(record, 42),
                       .checksum = number_at<U32>(record, 16),
                       .method = number_at<U16>(record, 10),
                       .encrypted = (number_at<U16>(record, 8) & 1) != 0});
    widen(entries.back(), ByteReader(reader.take(number_at<U16>(record, 30))));
    entries.back().header_offset += directory.shift;
    reader.take(number_at<U16>(record, 32));
  }
  return entries;
}

std::uint64_t start_of_zip_entry(const ByteSource& archive, const ZipEntry& entry) {
  if (entry.encrypted || (!entry.is_stored() && entry.method != deflated)) {
    fail(ErrorKind::file, "'{}' is encrypted, or packed in an unusual way. Store or deflate it, as numpy.savez does",
         printable(entry.name));
  }
  const std::string header = read_at(archive, entry.header_offset, 30);
  require(header.starts_with("PK\3\4"), "a part is not where its directory says");
  const U64 start = entry.header_offset + header.size() + number_at<U16>(header, 26) + number_at<U16>(header, 28);
  require(start <= archive.size && entry.packed_size <= archive.size - start, "a part lies beyond its end");
  require(!entry.is_stored() || entry.size == entry.packed_size, "a part has two sizes");
  return start;
}

ByteSource open_zip_entry(const ByteSource& archive, const ZipEntry& entry) {
  return {entry.size, std::bind_front(&Unpacker::read, std::make_shared<Unpacker>(archive, entry))};
}

}  // namespace inferometer
