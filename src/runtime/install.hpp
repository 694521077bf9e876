#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inferometer {

/// The command that runs `inferometer.<package>` of our Python package; arguments may follow. If Python is too old, it
/// says on stdout that `purpose` needs a newer one.
std::vector<std::string> python_command(std::string_view package, std::string_view purpose);

/// Fetches each NAME or NAME==VERSION into `runtimes_folder`, and compiles its plug-in if it has one. What is already
/// in place is left alone. Progress goes to stderr. All names are tried; then any failures are one `unavailable` error.
void install_runtimes(std::span<const std::string> names, bool quiet);

}  // namespace inferometer
