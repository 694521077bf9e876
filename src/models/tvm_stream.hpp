#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/byte_reader.hpp"
#include "models/dlpack.hpp"

namespace inferometer {

/// A tensor as TVM saves it. The data is not touched.
struct TvmWeight {
  std::string_view name;
  dlpack::DataType type;
  Shape shape;
  Bytes data;
};

/// TVM's binary serialisation, in which every list and text has a 64-bit length before it.
class TvmStream : public ByteReader {
 public:
  using ByteReader::ByteReader;

  /// The length of a list whose items take at least `item_size` bytes each.
  std::size_t count(std::size_t item_size);
  Bytes block() { return take(read<std::uint64_t>()); }
  std::string_view text() { return as_text(block()); }
  std::vector<std::string_view> texts();
  std::vector<std::int64_t> integers();
  TvmWeight tensor();
  /// One tensor for each name.
  std::vector<TvmWeight> tensors(std::span<const std::string_view> names);
};

bool is_tvm_params(Bytes bytes);
/// The weights of a .params file. TVM itself accepts one that ends inside its last tensor.
std::vector<TvmWeight> read_tvm_params(Bytes bytes);
/// Gives the pieces of such a file in order.
void write_tvm_params(std::span<const TvmWeight> weights, const std::function<void(Bytes)>& write);

}  // namespace inferometer
