#pragma once

#include "adapters/megengine/api.hpp"
#include "runtime/runtime.hpp"
#include "runtime/sealed_cache.hpp"

namespace inferometer::megengine {

/// Keeps fast-run's timings in the cache folder. The runtime has one cache per process, keyed by operator and shapes,
/// so there is one file for all models, and one for each machine and setting that changes the timings.
/// With no folder, it starts from the part "algorithms", which it never changes, or else from nothing.
class TuningCache {
 public:
  static bool is_wanted(const Request& request);

  /// Makes the runtime use the file. A damaged one in the folder is set aside, with a notice.
  TuningCache(const Api& api, const Request& request, LoadLog& log);
  TuningCache(const TuningCache&) = delete;
  TuningCache& operator=(const TuningCache&) = delete;
  ~TuningCache();

  /// Writes the folder's file if the runtime has timed anything new, and the dump "algorithms".
  void save();
  /// Whether the file had all that was needed; nothing before the first `save`.
  std::optional<bool> hit() const { return hit_; }

 private:
  const Api& api_;
  const Request& request_;
  fs::path path_;
  std::optional<SealedCache> sealed_;
  std::uintmax_t known_size_ = 0;
  std::optional<bool> hit_;
};

}  // namespace inferometer::megengine
