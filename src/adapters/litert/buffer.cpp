#include "adapters/litert/buffer.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/byte_reader.hpp"
#include "core/copy_bytes.hpp"
#include "core/shape.hpp"
#include "runtime/reserved_memory.hpp"

namespace inferometer::litert {
namespace {

constexpr std::size_t xnnpack_overread = 16;

int element_code(DType dtype) {
  // From code 1 on. Codes 14 and 15 are resources and variants; an earlier type stands in their place.
  constexpr std::array by_code{DType::float32, DType::int32,         DType::uint8,      DType::int64,    DType::string,
                               DType::boolean, DType::int16,         DType::complex64,  DType::int8,     DType::float16,
                               DType::float64, DType::complex128,    DType::uint64,     DType::float32,  DType::float32,
                               DType::uint32,  DType::uint16,        DType::int4,       DType::bfloat16, DType::int2,
                               DType::uint4,   DType::float8_e4m3fn, DType::float8_e5m2};
  return 1 + static_cast<int>(std::ranges::find(by_code, dtype) - by_code.begin());
}

TensorType type_of(DType dtype, const Shape& shape) {
  TensorType type{.element = element_code(dtype)};
  type.layout.rank = shape.size();
  std::ranges::copy(shape, type.layout.sizes.begin());
  return type;
}

/// LiteRT asks for 32 bytes for each complex128, though it uses 16.
std::size_t size_to_declare(DType dtype, const Shape& shape) {
  return byte_count(dtype, shape) * (dtype == DType::complex128 ? 2 : 1);
}

/// Strings are stored as an int32 count, count + 1 offsets from the start, and the text.
std::size_t string_header_size(std::size_t count) { return 4 * (count + 2); }

}  // namespace

Buffer Buffer::on_host(const Api& api, DType dtype, const Shape& shape) {
  // An empty buffer is allowed in one shape only.
  const bool empty = element_count(shape) == 0;
  Buffer buffer(api, type_of(dtype, empty ? Shape{0} : shape));
  buffer.allocate(dtype == DType::string ? string_header_size(element_count(shape)) : size_to_declare(dtype, shape));
  return buffer;
}

Buffer Buffer::growing(const Api& api) {
  // LiteRT does not look at the type of an output's buffer on the host.
  Buffer buffer(api, type_of(DType::uint8, {0}));
  const auto reserved = std::make_shared<ReservedMemory>();
  buffer.storage_ = reserved;
  buffer.memory_ = reserved->bytes();
  buffer.declare_size(buffer.memory_.size());
  return buffer;
}

Buffer Buffer::borrowing(const Api& api, DType dtype, const Shape& shape, std::span<std::byte> memory) {
  Buffer buffer(api, type_of(dtype, shape));
  buffer.memory_ = memory;
  buffer.declare_size(size_to_declare(dtype, shape));
  return buffer;
}

Buffer Buffer::on_device(const Api& api, Handle environment, Handle needs, DType dtype, const Shape& shape) {
  Buffer buffer(api, type_of(dtype, shape));
  Handle handle = nullptr;
  check(api.create_buffer(environment, &buffer.type_, needs, &handle), "make a buffer on the GPU");
  buffer.handle_.reset(handle);
  return buffer;
}

Buffer Buffer::fence(const Api& api, Handle environment, int kind) {
  const Shape one_pixel{1, 1, 1, 4};
  Buffer buffer(api, type_of(DType::float32, one_pixel));
  Handle handle = nullptr;
  check(api.create_buffer_of_kind(environment, kind, &buffer.type_, byte_count(DType::float32, one_pixel), &handle),
        "make a buffer on the GPU");
  buffer.handle_.reset(handle);
  return buffer;
}

void Buffer::allocate(std::size_t size) {
  // A Tensor is aligned and padded as XNNPACK needs.
  const auto tensor = std::make_shared<Tensor>(DType::uint8, Shape{static_cast<std::int64_t>(size)});
  storage_ = tensor;
  memory_ = tensor->bytes();
  declare_size(size);
}

void Buffer::declare_size(std::size_t size) {
  Handle handle = nullptr;
  check(api_->wrap_memory(&type_, memory_.data(), size, nullptr, &handle), "take a tensor's memory");
  handle_.reset(handle);
}

void Buffer::write(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return write_strings(tensor.strings());
  void* address = memory_.data();
  if (is_on_device()) check(api_->lock(handle(), &address, lock_to_write), "write to the GPU");
  copy_bytes(tensor.bytes(), address);
  if (is_on_device()) check(api_->unlock(handle()), "write to the GPU");
}

void Buffer::read(Tensor& tensor) const {
  if (tensor.dtype() == DType::string) return read_strings(tensor.strings());
  void* address = memory_.data();
  if (is_on_device()) {
    check(api_->lock(handle(), &address, lock_to_read), "read from the GPU");
  } else if (tensor.bytes().size() > memory_.size()) {
    fail(ErrorKind::runtime, "LiteRT gave an output of {} in a buffer of {} bytes", describe(tensor), memory_.size());
  }
  std::copy_n(static_cast<const std::byte*>(address), tensor.bytes().size(), tensor.bytes().begin());
  if (is_on_device()) check(api_->unlock(handle()), "read from the GPU");
}

void Buffer::wait() const {
  void* address = nullptr;
  check(api_->lock(handle(), &address, lock_to_read), "wait for the GPU");
  check(api_->unlock(handle()), "wait for the GPU");
}

void Buffer::write_strings(std::span<const std::string> strings) {
  std::size_t end = string_header_size(strings.size());
  std::vector<std::int32_t> header{static_cast<std::int32_t>(strings.size()), static_cast<std::int32_t>(end)};
  for (const std::string& text : strings) header.push_back(static_cast<std::int32_t>(end += text.size()));
  if (end > INT32_MAX) fail(ErrorKind::usage, "LiteRT takes at most 2 GiB of strings in a tensor; found {} bytes", end);
  if (end != memory_.size()) allocate(end);
  auto next = std::ranges::copy(std::as_bytes(std::span(header)), memory_.begin()).out;
  for (const std::string& text : strings) next = std::ranges::copy(as_bytes(text), next).out;
}

void Buffer::read_strings(std::span<std::string> strings) const {
  if (strings.empty()) return;
  ByteReader header(memory_);
  const auto count = header.read<std::uint32_t>();
  auto start = header.read<std::uint32_t>();
  for (std::string& text : strings) {
    const auto end = header.read<std::uint32_t>();
    if (count != strings.size() || end < start || end > memory_.size()) {
      fail(ErrorKind::runtime, "LiteRT gave a malformed tensor of {}", count_of(strings.size(), "string"));
    }
    text = as_text(memory_.subspan(start, end - start));
    start = end;
  }
}

bool can_read_past(std::span<const std::byte> memory) {
  constexpr std::uintptr_t smallest_page = 4096;
  const std::uintptr_t last = reinterpret_cast<std::uintptr_t>(memory.data()) + memory.size() - 1;
  if (last / smallest_page == (last + xnnpack_overread) / smallest_page) return true;
  std::byte copy{};
  const iovec to{&copy, 1};
  const iovec from{reinterpret_cast<void*>(last + xnnpack_overread), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

}  // namespace inferometer::litert
