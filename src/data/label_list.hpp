#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inferometer {

struct LabelList {
  std::vector<std::int64_t> by_case;
  std::vector<std::int64_t> in_written_order;  ///< At least as many.
};

/// From rows of a file's name and a class number. Rows for other files are passed over. Nothing if the text holds
/// labels alone.
std::optional<LabelList> read_label_list(std::string_view text, const std::vector<std::string>& names);

}  // namespace inferometer
