#include "data/layout.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace {

bool allows(std::int64_t pattern, std::int64_t size) { return pattern == open_size || pattern == size; }

/// Adds or drops leading axes of size 1.
std::optional<Shape> in_rank(Shape shape, std::size_t rank) {
  while (shape.size() > rank && shape.front() == 1) shape.erase(shape.begin());
  if (shape.size() > rank) return std::nullopt;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

/// Spreads the sizes over the pattern's axes, in order and as far to the right as they go. The other axes are 1.
std::optional<Shape> spread(const Shape& sizes, const Shape& pattern) {
  // fits[a][s]: the first s sizes go into the first a axes.
  std::vector fits(pattern.size() + 1, std::vector<bool>(sizes.size() + 1));
  const auto takes = [&](std::size_t a, std::size_t s) {
    return s > 0 && fits[a - 1][s - 1] && allows(pattern[a - 1], sizes[s - 1]);
  };
  fits[0][0] = true;
  for (std::size_t a = 1; a <= pattern.size(); ++a) {
    for (std::size_t s = 0; s <= sizes.size(); ++s)
      fits[a][s] = takes(a, s) || (fits[a - 1][s] && allows(pattern[a - 1], 1));
  }
  if (!fits.back().back()) return std::nullopt;
  Shape shape(pattern.size(), 1);
  for (std::size_t a = pattern.size(), s = sizes.size(); a > 0; --a) {
    if (takes(a, s)) shape[a - 1] = sizes[--s];
  }
  return shape;
}

}  // namespace

Layout parse_layout(std::string_view text) {
  if (text.empty()) return Layout::unknown;
  if (text != "nchw" && text != "nhwc") fail(ErrorKind::usage, "--layout: expected nchw or nhwc, found '{}'", text);
  return text == "nchw" ? Layout::nchw : Layout::nhwc;
}

std::string_view to_string(Layout layout) { return layout == Layout::nchw ? "NCHW" : "NHWC"; }

std::size_t channel_axis(Layout layout, std::size_t rank) { return layout == Layout::nchw ? rank - 3 : rank - 1; }

Layout settle_layout(bool nchw_possible, bool nhwc_possible, Layout given) {
  if (given == Layout::unknown) {
    if (nchw_possible != nhwc_possible) return nchw_possible ? Layout::nchw : Layout::nhwc;
    fail(ErrorKind::usage,
         "the input's channels could be first or last. Say which with --layout nchw or --layout nhwc");
  }
  if (!(given == Layout::nchw ? nchw_possible : nhwc_possible)) {
    fail(ErrorKind::usage, "--layout names the layout of the model's input, which is not {}. Leave it out",
         to_string(given));
  }
  return given;
}

bool matches(const Shape& shape, const Shape& pattern) { return std::ranges::equal(pattern, shape, allows); }

std::optional<Shape> align(const Shape& data, const TensorInfo& input) {
  if (!input.rank_known) return data;
  if (auto padded = in_rank(data, input.shape.size()); padded && matches(*padded, input.shape)) return padded;
  Shape pattern = input.shape;
  // The channels of one image must not become a batch of grey ones.
  if (pattern.size() >= 4 && data.size() == pattern.size() && data[0] == 1 && pattern[0] == open_size) pattern[0] = 1;
  Shape sizes = data;
  std::erase(sizes, 1);
  return spread(sizes, pattern);
}

TensorInfo as_single(TensorInfo input) {
  if (input.shape.size() > 1 && input.shape.front() == open_size) input.shape.front() = 1;
  return input;
}

std::optional<Shape> shape_for_count(const TensorInfo& input, std::size_t count) {
  if (!input.rank_known) return Shape{static_cast<std::int64_t>(count)};
  Shape shape = input.shape;
  if (std::ranges::count(shape, open_size) == 2 && shape.front() == open_size) shape.front() = 1;
  if (std::ranges::count(shape, open_size) > 1) return std::nullopt;
  if (const auto open = std::ranges::find(shape, open_size); open != shape.end()) {
    *open = 1;
    *open = static_cast<std::int64_t>(count / std::max<std::size_t>(element_count(shape), 1));
  }
  return element_count(shape) == count ? std::optional(shape) : std::nullopt;
}

std::optional<Transposition> transposition(const Shape& data, const TensorInfo& input, Layout to) {
  const std::size_t rank = input.shape.size();
  const auto from = in_rank(data, rank);
  if (!from || rank < 3 || rank > 5 || data.size() < std::max<std::size_t>(3, rank - 1)) return std::nullopt;
  const auto with_spatial_axes = [&](std::ptrdiff_t spatial) -> std::optional<Transposition> {
    Transposition plan{.to = to, .from = *from, .axes = std::vector<int>(rank)};
    std::iota(plan.axes.begin(), plan.axes.end(), 0);
    std::rotate(plan.axes.end() - spatial - 1, plan.axes.end() - (to == Layout::nchw ? 1 : spatial), plan.axes.end());
    for (const int axis : plan.axes) plan.result.push_back(plan.from[axis]);
    return matches(plan.result, input.shape) ? std::optional(plan) : std::nullopt;
  };
  if (rank != 3) return with_spatial_axes(std::ssize(input.shape) - 2);
  // Three axes are a batch of sequences, unless the channels are those of a picture.
  const auto picture = with_spatial_axes(2);
  return picture && picture->result[channel_axis(to, rank)] <= 4 ? picture : with_spatial_axes(1);
}

}  // namespace inferometer
