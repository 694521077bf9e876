#pragma once

#include <map>

#include "core/files.hpp"
#include "runtime/load_log.hpp"

namespace inferometer {

/// Files that a runtime keeps in a cache and trusts without a check. Each has a hidden seal beside it, which holds its
/// digest.
class SealedCache {
 public:
  /// Removes the files that match the shell pattern but not their seals, so that the runtime builds them again.
  SealedCache(fs::path folder, std::string pattern, LoadLog& log);

  /// Seals those that the runtime has written since.
  void seal_new_files();

  static fs::path seal_of(const fs::path& file);

 private:
  fs::path folder_;
  std::string pattern_;
  std::map<fs::path, fs::file_time_type> sealed_;
};

}  // namespace inferometer
