#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace inferometer {

/// Builds one Protocol Buffers message. Each call adds a field with this number.
class ProtoWriter {
 public:
  ProtoWriter& integer(int field, std::int64_t value) { return varint(field << 3).varint(value); }
  ProtoWriter& real(int field, double value) { return varint(field << 3 | 5).fixed(value); }
  ProtoWriter& text(int field, std::string_view value) {
    varint(field << 3 | 2).varint(value.size()).bytes_ += value;
    return *this;
  }
  ProtoWriter& message(int field, const ProtoWriter& value) { return text(field, value.bytes_); }

  /// These add a bare value, for the content of a packed field.
  ProtoWriter& varint(std::uint64_t value) {
    for (; value > 0x7f; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }
  ProtoWriter& fixed(double value) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    for (int shift = 0; shift < 32; shift += 8) bytes_ += static_cast<char>(bits >> shift);
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace inferometer
