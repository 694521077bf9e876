#pragma once

#include <optional>

#include "runtime/runtime.hpp"

namespace inferometer {

/// The path of libinferometer.so.
fs::path own_library();

/// The folder that holds our bin/, lib/ and share/; a Python environment, if pip installed us.
fs::path install_prefix();

/// $INFEROMETER_HOME/runtimes, where `runtimes install` unpacks each runtime into a folder of its name.
fs::path runtimes_folder();

/// The main library in an unpacked wheel. For a runtime in Python it is that folder, or an environment's interpreter.
std::optional<fs::path> library_in(const fs::path& folder, const RuntimeSpec& runtime);

/// The main library in the Python environment that holds us.
std::optional<fs::path> library_in_own_environment(const RuntimeSpec& runtime);

/// The installed main library: in `runtimes_folder`, or else in the Python environment that holds us. For a CUDA
/// device, the runtime's `cuda_package` comes first, and for any other last.
std::optional<fs::path> find_library(const RuntimeSpec& runtime, const Device& device = {});

/// The library in `given` (a file, its folder, or a wheel, packed or not) if that is not empty. Else the installed one,
/// which is of the version `release` if that is not empty. Throws `unavailable` with the command that installs it.
fs::path require_library(const RuntimeSpec& runtime, const std::string& release, const fs::path& given,
                         const Device& device);

}  // namespace inferometer
