#pragma once

#include <optional>

#include "core/files.hpp"

// Which Python runs what. A Python runtime's "library" is an interpreter, or else an unpacked wheel for our own.

namespace inferometer {

/// $INFEROMETER_PYTHON, else that of the environment that holds us, else python3 on the PATH. Empty if there is none.
fs::path own_python();

/// The interpreter that this path is, or that of the environment that it is.
std::optional<fs::path> find_interpreter(const fs::path& path);

/// The interpreter for a Python runtime's library.
fs::path interpreter_for(const fs::path& library);

}  // namespace inferometer
