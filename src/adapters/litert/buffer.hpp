#pragma once

#include <span>

#include "adapters/litert/api.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer::litert {

/// The memory of one input or output, with LiteRT's handle to it.
class Buffer {
 public:
  /// Host memory of our own.
  static Buffer on_host(const Api& api, DType dtype, const Shape& shape);
  /// Host memory that a run may fill to any size. Only the pages that it touches cost anything.
  static Buffer growing(const Api& api);
  static Buffer borrowing(const Api& api, DType dtype, const Shape& shape, std::span<std::byte> memory);
  static Buffer on_device(const Api& api, Handle environment, Handle needs, DType dtype, const Shape& shape);
  /// A few bytes on the device, in memory of this kind, which serve only to `wait`.
  static Buffer fence(const Api& api, Handle environment, int kind);

  Handle handle() const { return handle_.get(); }
  /// Empty for a device's buffer.
  std::span<std::byte> memory() const { return memory_; }
  bool is_on_device() const { return memory_.data() == nullptr; }
  bool is_borrowed() const { return !is_on_device() && !storage_; }

  /// Tells LiteRT that the host memory has this many bytes. Changes the handle.
  void declare_size(std::size_t size);
  /// Changes the handle if the tensor holds strings.
  void write(const Tensor& tensor);
  /// Fills a tensor that has the right type and shape.
  void read(Tensor& tensor) const;
  /// Downloads the buffer, and so returns when the device has done all that was queued.
  void wait() const;

 private:
  Buffer(const Api& api, TensorType type) : api_(&api), type_(type), handle_(nullptr, api.destroy_buffer) {}
  void allocate(std::size_t size);
  void write_strings(std::span<const std::string> strings);
  void read_strings(std::span<std::string> strings) const;

  const Api* api_;
  TensorType type_;
  std::shared_ptr<void> storage_;
  std::span<std::byte> memory_;
  Owned handle_;
};

/// Whether XNNPACK may be given this memory as an input: its kernels read a little past the end.
bool can_read_past(std::span<const std::byte> memory);

}  // namespace inferometer::litert
