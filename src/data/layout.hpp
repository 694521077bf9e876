#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "inferometer/tensor.hpp"

// How the shape of some data goes into the shape of an input. Pure functions of shapes.

namespace inferometer {

/// Where an input has its channels.
enum class Layout { unknown, nchw, nhwc };

Layout parse_layout(std::string_view text);
/// "NCHW"
std::string_view to_string(Layout layout);
/// The axis of the channels in a tensor of three axes or more.
std::size_t channel_axis(Layout layout, std::size_t rank);
/// The one of the two layouts that is possible and that `given` allows. A usage error if that is both or neither.
Layout settle_layout(bool nchw_possible, bool nhwc_possible, Layout given);

/// Whether the ranks are equal, and so is every size that `pattern` does not leave open.
bool matches(const Shape& shape, const Shape& pattern);

/// The shape that the data has as the input, if only axes of size 1 need to come and go.
std::optional<Shape> align(const Shape& data, const TensorInfo& input);

/// The input with an open batch set to 1.
TensorInfo as_single(TensorInfo input);

/// The input's shape when it holds `count` elements. A leading open size is 1 if there is one other.
std::optional<Shape> shape_for_count(const TensorInfo& input, std::size_t count);

struct Transposition {
  Layout to = Layout::unknown;
  Shape from;  ///< The data's shape, in the input's rank.
  std::vector<int> axes;
  Shape result;
};

/// How the data fits the input if it is in the other layout than `to`.
std::optional<Transposition> transposition(const Shape& data, const TensorInfo& input, Layout to);

}  // namespace inferometer
