#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inferometer {

/// The label of each case, from rows of a file's name and a class number. Rows for other files are passed over.
/// Nothing if the text holds labels alone. Cases with no names go by their numbers.
std::optional<std::vector<std::int64_t>> read_label_list(std::string_view text, std::size_t cases,
                                                         const std::vector<std::string>& case_names);

}  // namespace inferometer
