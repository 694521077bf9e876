#pragma once

#include <initializer_list>
#include <string_view>

#include "core/files.hpp"

namespace inferometer {

/// Loads the named libraries ("cudart") from the NVIDIA wheels that are unpacked in `packages`, in this order. A back
/// end asks for them by name and has no run path, so it then finds them loaded. LD_LIBRARY_PATH comes first, as it does
/// before a run path.
void load_nvidia_libraries(const fs::path& packages, std::initializer_list<std::string_view> names);

}  // namespace inferometer
