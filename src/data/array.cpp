#include "data/array.hpp"

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {

std::size_t Array::size() const { return element_count(shape); }

Array Array::piece(std::size_t index, const Shape& piece_shape) const {
  Array part = *this;
  part.shape = piece_shape;
  part.read_part = [whole = read_part, start = index * part.size()](std::size_t first, const Shape& wanted) {
    return whole(start + first, wanted);
  };
  return part;
}

Array array_in_memory(std::string name, Tensor tensor, Array::Form form) {
  Array array{.name = std::move(name), .form = form, .dtype = tensor.dtype(), .shape = tensor.shape()};
  array.read_part = [whole = std::make_shared<const Tensor>(std::move(tensor))](std::size_t first, const Shape& shape) {
    Tensor part(whole->dtype(), shape);
    copy_elements(*whole, first, part, 0, part.size());
    return part;
  };
  return array;
}

Tensor read_raw_as(const Array& raw, DType dtype, const Shape& shape) {
  Tensor tensor = raw.read();
  tensor.reset(dtype, shape);
  normalise_booleans(tensor);
  return tensor;
}

std::string describe(const Array& array) {
  if (array.form == Array::Form::raw) return count_of(array.size(), "byte");
  if (array.form == Array::Form::sound) {
    return format("{} in {}", count_of(array.shape[1], "sample"), count_of(array.shape[0], "channel"));
  }
  if (!array.is_shapeless()) return describe(array.dtype, array.shape);
  std::string values = count_of(array.size(), array.dtype == DType::string ? "line" : "value");
  if (array.form == Array::Form::list) return values;
  return format("{} in {} of {}", values, count_of(array.shape[0], "row"), array.shape[1]);
}

Array array_at(ReadAt read, std::uint64_t offset, DType dtype, Shape shape) {
  const auto read_part = [read = std::move(read), offset, dtype](std::size_t first, const Shape& wanted) {
    Tensor tensor(dtype, wanted);
    read(offset + first * (traits(dtype).bits / 8), tensor.bytes());
    normalise_booleans(tensor);
    return tensor;
  };
  return {.dtype = dtype, .shape = std::move(shape), .read_part = read_part};
}

void normalise_booleans(Tensor& tensor) {
  if (tensor.dtype() != DType::boolean) return;
  for (std::uint8_t& value : tensor.values<std::uint8_t>()) value = value != 0 ? 1 : 0;
}

}  // namespace inferometer
