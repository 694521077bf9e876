#pragma once

#include <optional>

#include "core/files.hpp"

namespace inferometer {

/// A path that stands for an open descriptor. What lies behind it is someone's log, and is added to, never replaced.
struct Stream {
  int descriptor = 0;
  bool is_ours = true;  ///< Otherwise it is another process's, such as /proc/1/fd/1 in a container.
};

/// For "-", /dev/stderr, /dev/fd/3 and the like, and links to them.
std::optional<Stream> stream_behind(const fs::path& path);

bool is_stdout(const fs::path& path);

/// The absolute path with all links followed, even a last one that leads to no file yet.
fs::path final_target(const fs::path& path);

}  // namespace inferometer
