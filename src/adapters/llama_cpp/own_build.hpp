#pragma once

#include "core/files.hpp"

namespace inferometer::llama {

/// The plug-in for a build of the user's. It is compiled on first use, and kept in our home under a digest of the
/// library and of all that went into it, so that it never meets another library. `library` is a canonical path.
fs::path plugin_for_own_build(const fs::path& library);

}  // namespace inferometer::llama
