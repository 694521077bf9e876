#include "core/stack.hpp"

#include <algorithm>

#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {

Tensor stack(DType dtype, std::span<const Tensor> items) {
  Shape shape{0};
  for (const Tensor& item : items) shape[0] += std::ssize(item);
  const auto is_like_first = [&](const Tensor& item) { return item.shape() == items[0].shape(); };
  if (!items.empty() && std::ranges::all_of(items, is_like_first)) {
    shape = items[0].shape();
    shape.insert(shape.begin(), std::ssize(items));
  }
  Tensor values(dtype, shape);
  std::size_t filled = 0;
  for (const Tensor& item : items) {
    copy_elements(item, 0, values, filled, item.size());
    filled += item.size();
  }
  return values;
}

std::vector<Tensor> unstack(const Tensor& values, std::span<const std::string> shapes) {
  std::vector<Tensor> items;
  std::size_t taken = 0;
  for (const std::string& text : shapes) {
    const Shape shape = parse_shape(text);
    if (element_count(shape) > values.size() - taken) break;
    Tensor& item = items.emplace_back(values.dtype(), shape);
    copy_elements(values, taken, item, 0, item.size());
    taken += item.size();
  }
  if (items.size() != shapes.size() || taken != values.size()) {
    fail(ErrorKind::usage, "the shapes of its {} do not add up to its {}", count_of(shapes.size(), "item"),
         count_of(values.size(), "value"));
  }
  return items;
}

}  // namespace inferometer
