#pragma once

#include <span>

#include "data/array.hpp"
#include "data/formats/text_scanner.hpp"

namespace inferometer {

/// How a text holds its table.
struct TableLayout {
  Lines body;  ///< From the first row of values on.
  char separator = ' ';
  bool has_index = false;  ///< The first column is skipped.
  std::size_t header_lines = 0;
  std::size_t header_width = 0;  ///< Of the last header line, without the index. 0 if it tells nothing.

  /// The values of a row.
  Fields fields_of(std::string_view row) const;
};

/// `wanted` are the tensors that the table may be for. A file error if the commas have two readings.
TableLayout find_layout(std::string_view text, std::span<const TensorInfo> wanted);

/// Whether the row is 0, 1, 2 and so on from `first`, written as whole numbers.
bool counts_from(Fields row, std::int64_t first);

}  // namespace inferometer
