#include "models/gguf_file.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/byte_reader.hpp"

// The container follows docs/gguf.md of the ggml project, with the limits that ggml's own reader adds.

namespace inferometer {
namespace gguf {
namespace {

enum ValueType : std::uint8_t { u8, i8, u16, i16, u32, i32, f32, flag, string, list, u64, i64, f64 };
constexpr std::array<std::uint64_t, 13> value_sizes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

struct Block {
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

/// By ggml_type. An empty block is of a type that ggml has withdrawn.
constexpr std::array<Block, 44> blocks{{
    {1, 4},    {1, 2},    {32, 18},   {32, 20},   {},         {},         {32, 22},   {32, 24},  {32, 34},
    {32, 36},  {256, 84}, {256, 110}, {256, 144}, {256, 176}, {256, 210}, {256, 292}, {256, 66}, {256, 74},
    {256, 98}, {256, 50}, {32, 18},   {256, 110}, {256, 82},  {256, 136}, {1, 1},     {1, 2},    {1, 4},
    {1, 8},    {1, 8},    {256, 56},  {1, 2},     {},         {},         {},         {256, 54}, {256, 66},
    {},        {},        {},         {32, 17},   {64, 36},   {128, 18},  {64, 18},   {1, 1},
}};
/// A newer llama.cpp may know the types from the end of the table up to this one.
constexpr std::uint32_t last_likely_type = 255;
constexpr std::uint32_t most_axes = 4;
constexpr std::uint64_t most_elements = std::uint64_t{1} << 56;

std::string_view read_text(ByteReader& reader) { return as_text(reader.take(reader.read<std::uint64_t>())); }

std::string shown(std::string_view name) { return printable_line(name.substr(0, 80)); }

GgufFile::Value read_value(ByteReader& reader) {
  GgufFile::Value value{.type = reader.read<std::uint32_t>()};
  if (value.type == list) {
    value = {.type = reader.read<std::uint32_t>(), .is_list = true, .count = reader.read<std::uint64_t>()};
  }
  if (value.type >= value_sizes.size() || value.type == list)
    fail(ErrorKind::file, "the file is damaged: it has a value of the unknown type {}", value.type);
  const Bytes start = reader.rest();
  if (value.count > start.size()) {
    fail(ErrorKind::file, "the file is cut short or damaged: expected a list of {} items, found {} more bytes",
         value.count, start.size());
  }
  reader.take(value.count * value_sizes[value.type]);
  for (std::uint64_t i = 0; value.type == string && i < value.count; ++i) read_text(reader);
  value.content = start.first(start.size() - reader.rest().size());
  return value;
}

std::int64_t read_integer(ByteReader& reader, std::uint32_t type) {
  switch (type) {
    case flag: return reader.read<std::uint8_t>() != 0 ? 1 : 0;
    case u8: return reader.read<std::uint8_t>();
    case i8: return reader.read<std::int8_t>();
    case u16: return reader.read<std::uint16_t>();
    case i16: return reader.read<std::int16_t>();
    case u32: return reader.read<std::uint32_t>();
    case i32: return reader.read<std::int32_t>();
    default: return reader.read<std::int64_t>();
  }
}

/// Reads a tensor's shape and type. Gives its size in bytes, or nothing for a type that is newer than the table.
std::optional<std::uint64_t> read_size(ByteReader& reader, std::string_view name) {
  const auto rank = reader.read<std::uint32_t>();
  if (rank > most_axes)
    fail(ErrorKind::file, "the file is damaged: tensor '{}' has {} axes, of at most {}", shown(name), rank, most_axes);
  std::uint64_t row = 1;
  std::uint64_t elements = 1;
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    const auto size = reader.read<std::uint64_t>();
    if (axis == 0) row = size;
    if (__builtin_mul_overflow(elements, size, &elements) || elements > most_elements)
      fail(ErrorKind::file, "the file is damaged: tensor '{}' has an axis of size {}", shown(name), size);
  }
  const auto type = reader.read<std::uint32_t>();
  if (type > last_likely_type)
    fail(ErrorKind::file, "the file is damaged: tensor '{}' has the unknown type {}", shown(name), type);
  if (type >= blocks.size()) return std::nullopt;
  const Block block = blocks[type];
  if (block.elements == 0) {
    fail(ErrorKind::file, "tensor '{}' has the type {}, which llama.cpp no longer reads. Quantise the model again",
         shown(name), type);
  }
  if (row % block.elements != 0) {
    fail(ErrorKind::file, "the file is damaged: tensor '{}' has rows of {} values, but its type has blocks of {}",
         shown(name), row, block.elements);
  }
  return elements / block.elements * block.bytes;
}

std::uint64_t aligned(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// Reads the list of tensors, and gives the length of their data. Each starts where the one before ends.
std::uint64_t read_tensors(ByteReader& reader, std::uint64_t count, std::uint64_t alignment) {
  std::set<std::string_view> names;
  std::uint64_t end = 0;
  bool is_end_known = true;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::string_view name = read_text(reader);
    if (!names.insert(name).second) fail(ErrorKind::file, "the file is damaged: it has two tensors '{}'", shown(name));
    const auto size = read_size(reader, name);
    const auto offset = reader.read<std::uint64_t>();
    const std::uint64_t expected = aligned(end, alignment);
    if (offset > most_elements || (is_end_known ? offset != expected : offset < expected)) {
      fail(ErrorKind::file, "the file is damaged: expected tensor '{}' at offset {}; found {}", shown(name), expected,
           offset);
    }
    end = offset + size.value_or(1);
    is_end_known = size.has_value();
  }
  return end;
}

void check_version(std::uint32_t version) {
  if (version == 2 || version == 3) return;
  if (version == 2U << 24U || version == 3U << 24U)
    fail(ErrorKind::file, "this GGUF file is for a big-endian processor. Use the model's little-endian file");
  fail(ErrorKind::file, "expected GGUF version 2 or 3; found {}. Convert the model again", version);
}

}  // namespace
}  // namespace gguf

GgufFile::GgufFile(Bytes bytes) {
  ByteReader reader(bytes);
  if (as_text(reader.take(4)) != "GGUF") fail(ErrorKind::file, "expected a GGUF file; found other content");
  gguf::check_version(reader.read<std::uint32_t>());
  tensor_count_ = reader.read<std::uint64_t>();
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    const std::string_view key = gguf::read_text(reader);
    if (!values_.emplace(key, gguf::read_value(reader)).second)
      fail(ErrorKind::file, "the file is damaged: it has the key '{}' twice", gguf::shown(key));
  }
  const auto alignment = static_cast<std::uint64_t>(integer("general.alignment").value_or(32));
  if (!std::has_single_bit(alignment) || alignment > UINT32_MAX)
    fail(ErrorKind::file, "the file is damaged: expected an alignment that is a power of two; found {}", alignment);
  const std::uint64_t data = gguf::read_tensors(reader, tensor_count_, alignment);
  const std::uint64_t needed = gguf::aligned(bytes.size() - reader.rest().size(), alignment) + data;
  if (tensor_count_ != 0 && bytes.size() < needed) {
    fail(ErrorKind::file, "the file is cut short: expected {} bytes, found {}. Download or copy it again", needed,
         bytes.size());
  }
}

const GgufFile::Value* GgufFile::find(std::string_view key, bool is_list, bool is_text) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return nullptr;
  const Value& value = found->second;
  const bool is_float = value.type == gguf::f32 || value.type == gguf::f64;
  if (value.is_list != is_list || (value.type == gguf::string) != is_text || is_float) {
    fail(ErrorKind::file, "the file is damaged: expected {}{} under the key '{}'", is_list ? "a list, each item " : "",
         is_text ? "a text" : "a whole number", gguf::shown(key));
  }
  return &value;
}

std::string_view GgufFile::text(std::string_view key) const {
  const Value* value = find(key, false, true);
  return value == nullptr ? "" : as_text(value->content.subspan(sizeof(std::uint64_t)));
}

std::optional<std::int64_t> GgufFile::integer(std::string_view key) const {
  const Value* value = find(key, false, false);
  if (value == nullptr) return std::nullopt;
  ByteReader reader(value->content);
  return gguf::read_integer(reader, value->type);
}

std::optional<std::int64_t> GgufFile::text_count(std::string_view key) const {
  const Value* value = find(key, true, true);
  return value == nullptr ? std::nullopt : std::optional<std::int64_t>(value->count);
}

std::vector<std::string_view> GgufFile::texts(std::string_view key) const {
  const Value* value = find(key, true, true);
  if (value == nullptr) return {};
  ByteReader reader(value->content);
  std::vector<std::string_view> items(value->count);
  for (std::string_view& item : items) item = gguf::read_text(reader);
  return items;
}

std::vector<std::int64_t> GgufFile::integers(std::string_view key) const {
  const Value* value = find(key, true, false);
  if (value == nullptr) return {};
  ByteReader reader(value->content);
  std::vector<std::int64_t> items(value->count);
  for (std::int64_t& item : items) item = gguf::read_integer(reader, value->type);
  return items;
}

}  // namespace inferometer
