#include "models/tvm_stream.hpp"

#include "core/shape.hpp"

namespace inferometer {
namespace {

constexpr std::uint64_t params_magic = 0xF7E58D4F05049CB7;
constexpr std::uint64_t tensor_magic = 0xDD5E40F096B4A13F;

}  // namespace

std::size_t TvmStream::count(std::size_t item_size) {
  const auto items = read<std::uint64_t>();
  if (items > rest().size() / item_size) {
    fail(ErrorKind::file, "the file is cut short or damaged: expected a list of {} items, found {} more bytes", items,
         rest().size());
  }
  return items;
}

std::vector<std::string_view> TvmStream::texts() {
  std::vector<std::string_view> items(count(8));
  for (std::string_view& item : items) item = text();
  return items;
}

std::vector<std::int64_t> TvmStream::integers() {
  std::vector<std::int64_t> items(count(8));
  for (std::int64_t& item : items) item = read<std::int64_t>();
  return items;
}

TvmWeight TvmStream::tensor() {
  if (read<std::uint64_t>() != tensor_magic) fail(ErrorKind::file, "the file is damaged: expected a tensor here");
  take(8 + sizeof(dlpack::Device));
  const auto rank = read<std::uint32_t>();
  if (rank > max_rank) fail(ErrorKind::file, "expected at most {} axes; found {}", max_rank, rank);
  TvmWeight weight{.type = read<dlpack::DataType>(), .shape = Shape(rank)};
  for (std::int64_t& size : weight.shape) size = read<std::int64_t>();
  const std::size_t expected = element_count(weight.shape) * ((weight.type.bits + 7) / 8);
  const auto size = read<std::uint64_t>();
  // Releases differ on the size of vectors and of types under a byte.
  if (size != expected && weight.type.bits >= 8 && weight.type.lanes == 1) {
    fail(ErrorKind::file, "the file is damaged: its shape takes {} bytes, but its data has {}", expected, size);
  }
  weight.data = take(size);
  return weight;
}

std::vector<TvmWeight> TvmStream::tensors(std::span<const std::string_view> names) {
  std::vector<TvmWeight> weights;
  for (const std::string_view name : names) {
    weights.push_back(with_context(format("weight '{}'", name), [&] { return tensor(); }));
    weights.back().name = name;
  }
  return weights;
}

bool is_tvm_params(Bytes bytes) {
  return bytes.size() >= sizeof params_magic && ByteReader(bytes).read<std::uint64_t>() == params_magic;
}

std::vector<TvmWeight> read_tvm_params(Bytes bytes) {
  if (!is_tvm_params(bytes)) {
    fail(ErrorKind::file, "expected weights in TVM's params format; found {}",
         bytes.empty() ? "an empty file" : "other content");
  }
  TvmStream stream(bytes);
  stream.take(16);
  const auto names = stream.texts();
  if (const auto count = stream.read<std::uint64_t>(); count != names.size()) {
    fail(ErrorKind::file, "the file is damaged: it has {} names for {} weights", names.size(), count);
  }
  return stream.tensors(names);
}

void write_tvm_params(std::span<const TvmWeight> weights, const std::function<void(Bytes)>& write) {
  std::string header;
  const auto put = [&](const auto&... values) { (header.append(as_text(std::as_bytes(std::span(&values, 1)))), ...); };
  constexpr std::uint64_t reserved = 0;
  put(params_magic, reserved, std::uint64_t{weights.size()});
  for (const TvmWeight& weight : weights) {
    put(std::uint64_t{weight.name.size()});
    header += weight.name;
  }
  put(std::uint64_t{weights.size()});
  for (const TvmWeight& weight : weights) {
    put(tensor_magic, reserved, dlpack::Device{}, static_cast<std::uint32_t>(weight.shape.size()), weight.type);
    for (const std::int64_t size : weight.shape) put(size);
    put(std::uint64_t{weight.data.size()});
    write(as_bytes(std::exchange(header, {})));
    write(weight.data);
  }
}

}  // namespace inferometer
