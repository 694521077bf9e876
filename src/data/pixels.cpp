#include "data/pixels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/shape.hpp"

namespace inferometer {
namespace {

/// Calls `step` with the picture's values, in their own type.
template <class Picture, class Step>
auto with_values(Picture& picture, const Step& step) {
  return picture.dtype() == DType::uint8 ? step(picture.template values<std::uint8_t>())
                                         : step(picture.template values<std::uint16_t>());
}

template <class Values>
using ValueOf = typename Values::value_type;

/// Pillow rounds its weights to so many bits. With the same, every pixel is equal, and so is a close top-1.
constexpr int weight_bits = 22;

/// The old pixels that make up a new one: their weights from `first` on.
struct Filter {
  std::int64_t first = 0;
  std::vector<std::int64_t> weights;
};

Filter filter_for(std::int64_t place, std::int64_t old_size, std::int64_t size) {
  const double scale = static_cast<double>(old_size) / static_cast<double>(size);
  const double reach = std::max(scale, 1.0);
  const double centre = (static_cast<double>(place) + 0.5) * scale;
  Filter filter{std::max<std::int64_t>(std::llround(centre - reach), 0)};
  const auto end = std::min<std::int64_t>(std::llround(centre + reach), old_size);
  const auto weight = [&](std::int64_t source) {
    return std::max(1 - std::abs(static_cast<double>(source) + 0.5 - centre) / reach, 0.0);
  };
  double total = 0;
  for (std::int64_t source = filter.first; source < end; ++source) total += weight(source);
  for (std::int64_t source = filter.first; source < end; ++source) {
    filter.weights.push_back(std::llround(std::ldexp(weight(source) / total, weight_bits)));
  }
  return filter;
}

}  // namespace

Tensor to_grey(const Tensor& rgb) {
  Tensor grey(rgb.dtype(), {rgb.shape()[0], rgb.shape()[1], 1});
  with_values(rgb, [&]<class Values>(Values values) {
    const auto* in = values.data();
    // The weights sum to 2^16, so grey pixels keep their value.
    for (auto& pixel : grey.values<ValueOf<Values>>()) {
      pixel = (19595U * in[0] + 38470U * in[1] + 7471U * in[2] + 32768U) >> 16;
      in += 3;
    }
  });
  return grey;
}

Tensor to_bgr(Tensor rgb) {
  with_values(rgb, [](auto values) {
    for (std::size_t i = 0; i < values.size(); i += 3) std::swap(values[i], values[i + 2]);
  });
  return rgb;
}

Tensor resize_axis(Tensor picture, std::size_t axis, const Window& window) {
  Shape shape = picture.shape();
  const std::int64_t old_size = std::exchange(shape[axis], window.count);
  if (window.scaled == old_size && window.count == old_size) return picture;
  const std::size_t outer = element_count(std::span(shape).first(axis));
  const std::size_t inner = element_count(std::span(shape).subspan(axis + 1));
  std::vector<Filter> filters;
  filters.reserve(window.count);
  for (std::int64_t place = 0; place < window.count; ++place)
    filters.push_back(filter_for(window.first + place, old_size, window.scaled));

  Tensor resized(picture.dtype(), shape);
  with_values(picture, [&]<class Values>(Values values) {
    auto* out = resized.values<ValueOf<Values>>().data();
    for (std::size_t line = 0; line < outer; ++line) {
      for (const Filter& filter : filters) {
        const auto* in = &values[(line * old_size + filter.first) * inner];
        for (std::size_t i = 0; i < inner; ++i) {
          std::int64_t sum = 1 << (weight_bits - 1);
          for (std::size_t k = 0; k < filter.weights.size(); ++k) sum += filter.weights[k] * in[k * inner + i];
          *out++ = std::min<std::int64_t>(sum >> weight_bits, std::numeric_limits<ValueOf<Values>>::max());
        }
      }
    }
  });
  return resized;
}

Tensor upright_rgb(Tensor picture, int orientation) {
  const std::int64_t height = picture.shape()[0];
  const std::int64_t width = picture.shape()[1];
  const std::int64_t channels = picture.shape()[2];
  if (orientation == 1 && channels == 3) return picture;
  const bool swaps_axes = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Tensor upright(picture.dtype(), swaps_axes ? Shape{width, height, 3} : Shape{height, width, 3});
  with_values(picture, [&]<class Values>(Values values) {
    auto* out = upright.values<ValueOf<Values>>().data();
    for (std::int64_t row = 0; row < upright.shape()[0]; ++row) {
      for (std::int64_t column = 0; column < upright.shape()[1]; ++column) {
        const auto [y, x] = swaps_axes ? std::pair(column, row) : std::pair(row, column);
        const std::int64_t pixel = (from_bottom ? height - 1 - y : y) * width + (from_right ? width - 1 - x : x);
        out = std::copy_n(&values[pixel * channels], 3, out);
      }
    }
  });
  return upright;
}

bool lies_in_alpha(const Tensor& picture) {
  return picture.shape()[2] == 4 && with_values(picture, [](auto values) {
           bool alpha_varies = false;
           for (std::size_t i = 4; i < values.size(); i += 4) {
             if (!std::equal(&values[i], &values[i + 3], values.data())) return false;
             alpha_varies |= values[i + 3] != values[3];
           }
           return alpha_varies;
         });
}

}  // namespace inferometer
