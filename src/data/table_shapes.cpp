#include "data/table_shapes.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/layout.hpp"

namespace inferometer {
namespace {

bool takes_width(const TensorInfo& input, std::int64_t width) {
  return std::ranges::count(row_widths(input.shape), width) != 0;
}

bool is_vector(const Shape& table) { return table[0] == 1 || table[1] == 1; }

Array without_first_row(Array table) {
  --table.shape[0];
  table.origin += " (numbered header skipped)";
  table.read_part = [read = table.read_part, width = table.shape[1]](std::size_t first, const Shape& shape) {
    return read(width + first, shape);
  };
  return table;
}

}  // namespace

std::optional<Shape> table_shape(const Shape& table, const TensorInfo& input) {
  const std::size_t count = element_count(table);
  if (auto aligned = align(is_vector(table) ? Shape{static_cast<std::int64_t>(count)} : table, input)) return aligned;
  if (takes_width(input, table[1])) return shape_for_count(input, count);
  const TensorInfo single = as_single(input);
  if (is_vector(table) && is_fixed(single) && element_count(single.shape) == count) return single.shape;
  return std::nullopt;
}

std::optional<Shape> table_piece(const Shape& table, const TensorInfo& input) {
  if (!is_fixed(input)) return table[1] > 1 ? std::optional(Shape{1, table[1]}) : std::nullopt;
  const auto each = static_cast<std::int64_t>(element_count(input.shape));
  if (is_vector(table) && table[0] * table[1] == each) return table;
  if (each == 0 || (table[1] != each && !takes_width(input, table[1]))) return std::nullopt;
  const std::int64_t rows = each / table[1];
  return table[0] % rows == 0 ? std::optional(Shape{rows, table[1]}) : std::nullopt;
}

std::string misfit_of_width(const Shape& table, const TensorInfo& input) {
  const std::vector<std::int64_t> widths = row_widths(input.shape);
  if (widths.empty() || takes_width(input, table[1])) return {};
  return format(". The input takes rows of {}, and the table's width is {}. {}", join(widths, " or "), table[1],
                table[1] > widths.front() ? "Remove any column of ids or labels, and put each case in its own row"
                                          : "Put each case in one row");
}

Array with_first_row_settled(Array table, const std::function<bool(const Array&)>& fits) {
  using FirstRow = Array::FirstRow;
  const FirstRow guess = std::exchange(table.first_row, FirstRow::values);
  if (guess == FirstRow::values) return table;
  Array shorter = without_first_row(table);
  if (!fits(shorter)) return table;
  if (!fits(table) || guess == FirstRow::likely_header) return shorter;
  if (guess == FirstRow::likely_values) return table;
  fail(ErrorKind::file,
       "{}: the first row counts from 0, so it could be values, or the header that pandas gives to columns with no "
       "names. If it is a header, remove it. If it is values, put a row of names above it",
       table.origin);
}

}  // namespace inferometer
