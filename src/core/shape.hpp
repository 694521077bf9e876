#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "inferometer/tensor.hpp"

namespace inferometer {

inline constexpr std::size_t max_rank = 32;

/// Both throw for an open or negative size, and for a tensor of 2^56 elements or more.
std::size_t element_count(std::span<const std::int64_t> shape);
std::size_t byte_count(DType dtype, std::span<const std::int64_t> shape);

/// Whether the rank and every size are known.
bool is_fixed(const TensorInfo& info);

/// Whether the shape has the declared rank and fixed sizes.
bool fits(const TensorInfo& declared, std::span<const std::int64_t> shape);

/// The widths that a table of this shape may have, rising: the last axis, the last two together, and so on, as far as
/// their sizes are known.
std::vector<std::int64_t> row_widths(std::span<const std::int64_t> shape);

/// What is declared, with the type and shape that this tensor has.
TensorInfo as_held(TensorInfo declared, const Tensor& tensor);

/// As --shape takes it: "1x3", or "scalar".
std::string shape_argument(std::span<const std::int64_t> shape);
/// The reverse, with commas too. Anything else is a usage error.
Shape parse_shape(const std::string& text);

/// "f32[1,3,?,?]"; a named open size shows its name.
std::string describe(DType dtype, std::span<const std::int64_t> shape);
std::string describe(const TensorInfo& info);
std::string describe(const Tensor& tensor);

/// "1x32, 1x4": the different ones among a model's inputs, in order.
std::string describe_shapes(std::span<const Shape> shapes);

/// The position of the tensor with this name, or else the position that `name` spells.
std::optional<std::size_t> find_tensor(std::span<const TensorInfo> tensors, std::string_view name);
/// The same, or a usage error that lists the names. `role` is "input" or "output".
std::size_t require_tensor(std::span<const TensorInfo> tensors, std::string_view name, std::string_view role);

}  // namespace inferometer
