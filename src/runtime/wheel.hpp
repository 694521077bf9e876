#pragma once

#include "runtime/runtime.hpp"

namespace inferometer {

/// Goes by the name, and reads nothing.
bool is_wheel(const fs::path& path);

/// The folder in which the wheel lies unpacked. It is in the home, is named after the wheel's content, and appears
/// whole. Throws if the wheel is for another machine, or lacks the runtime's library.
fs::path unpacked_wheel(const fs::path& wheel, const RuntimeSpec& runtime);

}  // namespace inferometer
