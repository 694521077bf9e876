#include "study/compare/padding.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "data/generate.hpp"

namespace inferometer {

Padding::Padding(std::span<const FedInput> inputs) {
  for (const FedInput& input : inputs) {
    const Shape& shape = input.tensor.shape();
    if (shape.size() != 2 || !is_filled_as_mask({.name = input.name, .dtype = input.tensor.dtype()}, {})) continue;
    std::vector<double> mask(input.tensor.size());
    read_elements(input.tensor, 0, mask);
    std::vector<bool> is_hidden(shape[1]);
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] == 0) is_hidden[i % is_hidden.size()] = true;
    }
    if (std::ranges::count(is_hidden, true) == 0) continue;
    is_hidden_ = std::move(is_hidden);
    return;
  }
}

bool Padding::is_in(const Tensor& tensor) const {
  const DTypeKind kind = traits(tensor.dtype()).kind;
  return !is_hidden_.empty() && kind != DTypeKind::string && kind != DTypeKind::complex &&
         std::ranges::count(tensor.shape(), std::ssize(is_hidden_)) != 0;
}

Reference Padding::blanked(const Reference& reference) const {
  const Shape& shape = reference.tensor.shape();
  std::vector<double> values(reference.tensor.size());
  read_real_values(reference.tensor, reference.quantization, 0, values);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != std::ssize(is_hidden_)) continue;
    const AxisIndex position(shape, axis);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (is_hidden_[position(i)]) values[i] = 0;
    }
  }
  Reference result{.tensor = Tensor(DType::float32, shape)};
  write_elements(result.tensor, 0, values);
  return result;
}

}  // namespace inferometer
