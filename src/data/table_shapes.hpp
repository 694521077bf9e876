#pragma once

#include <functional>
#include <optional>
#include <string>

#include "data/array.hpp"

// How rows and columns go into a tensor. A row is a tensor's last axis, or its last axes together, and is never broken.

namespace inferometer {

/// The shape that the table has as the input. A single row or column may also hold exactly one case.
std::optional<Shape> table_shape(const Shape& table, const TensorInfo& input);

/// The rows and columns of each case, if the table divides into cases. With open sizes, a case is one row.
std::optional<Shape> table_piece(const Shape& table, const TensorInfo& input);

/// A sentence with both widths, to append to a message. Empty if the width is not what is wrong.
std::string misfit_of_width(const Shape& table, const TensorInfo& input);

/// Keeps or drops a first row that may be a header, by which of the two `fits`. A file error if that leaves a doubt.
Array with_first_row_settled(Array table, const std::function<bool(const Array&)>& fits);

}  // namespace inferometer
