#pragma once

#include <span>

#include "inferometer/result.hpp"

namespace inferometer {

/// The latest figures of each subject, as the JSON that a tracker of --export takes.
std::string export_rows(std::span<const Row> rows, std::string_view tracker);

}  // namespace inferometer
