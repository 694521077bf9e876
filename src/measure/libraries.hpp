#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

/// The shared libraries in this process that are files, other than `left_out`. Links are not followed, so a path still
/// means the library that would be loaded after an upgrade.
std::vector<std::string> loaded_libraries(std::span<const fs::path> left_out);

}  // namespace inferometer
