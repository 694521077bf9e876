#include "core/shape.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace {

std::string describe_sizes(std::span<const std::int64_t> shape, std::span<const std::string> names = {}) {
  std::vector<std::string> sizes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool named = axis < names.size() && !names[axis].empty();
    sizes.push_back(shape[axis] != open_size ? std::to_string(shape[axis]) : named ? names[axis] : "?");
  }
  return format("[{}]", join(sizes, ","));
}

}  // namespace

std::size_t element_count(std::span<const std::int64_t> shape) {
  // Leaves room to multiply by the widest type's 128 bits.
  constexpr std::size_t limit = std::size_t{1} << 56;
  std::size_t count = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) fail(ErrorKind::file, "the shape {} has an open or negative size", describe_sizes(shape));
    empty |= size == 0;
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count) || count >= limit) {
      fail(ErrorKind::file, "the shape {} has too many elements", describe_sizes(shape));
    }
  }
  return empty ? 0 : count;
}

std::size_t byte_count(DType dtype, std::span<const std::int64_t> shape) {
  return (element_count(shape) * traits(dtype).bits + 7) / 8;
}

bool is_fixed(const TensorInfo& info) {
  return info.rank_known && std::ranges::find(info.shape, open_size) == info.shape.end();
}

bool fits(const TensorInfo& declared, std::span<const std::int64_t> shape) {
  const auto allows = [](std::int64_t size, std::int64_t given) { return size == open_size || size == given; };
  return !declared.rank_known || std::ranges::equal(declared.shape, shape, allows);
}

std::vector<std::int64_t> row_widths(std::span<const std::int64_t> shape) {
  std::vector<std::int64_t> widths;
  for (std::size_t axes = 1; axes <= shape.size() && shape[shape.size() - axes] != open_size; ++axes) {
    const auto width = static_cast<std::int64_t>(element_count(shape.last(axes)));
    if (widths.empty() || widths.back() != width) widths.push_back(width);
  }
  return widths;
}

TensorInfo as_held(TensorInfo declared, const Tensor& tensor) {
  declared.dtype = tensor.dtype();
  declared.shape = tensor.shape();
  declared.rank_known = true;
  return declared;
}

Shape parse_shape(const std::string& text) {
  Shape shape;
  if (text == "scalar") return shape;
  for (const std::string& word : split(text, text.find(',') != std::string::npos ? ',' : 'x')) {
    const auto size = parse_number<std::int64_t>(trim(word));
    if (!size || *size < 0) fail(ErrorKind::usage, "expected sizes such as 1x3x224x224, found '{}'", text);
    shape.push_back(*size);
  }
  if (shape.size() > max_rank) fail(ErrorKind::usage, "a shape has at most {} axes", max_rank);
  return shape;
}

std::string shape_argument(std::span<const std::int64_t> shape) { return shape.empty() ? "scalar" : join(shape, "x"); }

std::optional<std::size_t> TensorInfo::byte_size() const {
  if (dtype == DType::string || !is_fixed(*this)) return std::nullopt;
  return byte_count(dtype, shape);
}

std::string describe(DType dtype, std::span<const std::int64_t> shape) {
  return format("{}{}", traits(dtype).short_name, describe_sizes(shape));
}

std::string describe(const TensorInfo& info) {
  return format("{}{}", traits(info.dtype).short_name,
                info.rank_known ? describe_sizes(info.shape, info.dim_names) : "[...]");
}

std::string describe(const Tensor& tensor) { return describe(tensor.dtype(), tensor.shape()); }

std::string describe_shapes(std::span<const Shape> shapes) {
  std::vector<std::string> words;
  for (const Shape& shape : shapes) {
    if (std::string word = shape_argument(shape); std::ranges::count(words, word) == 0)
      words.push_back(std::move(word));
  }
  return join(words);
}

std::optional<std::size_t> find_tensor(std::span<const TensorInfo> tensors, std::string_view name) {
  const auto named = std::ranges::find(tensors, name, &TensorInfo::name);
  if (named != tensors.end()) return named - tensors.begin();
  const auto position = parse_number<std::size_t>(name);
  return position && *position < tensors.size() ? position : std::nullopt;
}

std::size_t require_tensor(std::span<const TensorInfo> tensors, std::string_view name, std::string_view role) {
  if (const auto position = find_tensor(tensors, name)) return *position;
  const auto names = names_of(tensors);
  fail(ErrorKind::usage, "the model has no {} '{}'. Its {}s are: {}.{}", role, name, role, join(names),
       did_you_mean(name, names));
}

}  // namespace inferometer
