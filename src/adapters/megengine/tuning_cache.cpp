#include "adapters/megengine/tuning_cache.hpp"

#include <fstream>
#include <mutex>

#include "adapters/megengine/settings.hpp"
#include "core/byte_reader.hpp"
#include "core/digest.hpp"
#include "core/output_file.hpp"

namespace inferometer::megengine {
namespace {

/// The file that the runtime's one cache was read from, and how many sessions rely on it.
struct ActiveCache {
  std::mutex mutex;
  fs::path path;
  int users = 0;
};
ActiveCache active;

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name") || line.starts_with("CPU part")) return line;
  }
  return {};
}

fs::path cache_file(const Api& api, const Request& request) {
  const auto given = find_part(request, "algorithms");
  if (request.cache.empty()) return given.value_or(fs::path());
  if (given) fail(ErrorKind::usage, "--part algorithms and --cache both say where fast-run's choices are. Keep one");
  const std::string key =
      format("{} {} {} {} {} {}", api.version(), processor_name(), to_string(request.device), request.threads,
             request.option("fast_run") == "full", request.option("weight_preprocess"));
  return fs::absolute(request.cache) / format("megengine-{}.cache", hex_of(digest_of(as_bytes(key))));
}

/// The size of a well-formed file: categories, each a name and pairs of blobs. The runtime trusts every length in it.
std::uintmax_t verified_size(const fs::path& path) {
  constexpr std::size_t longest_category = 255;
  const MappedFile file(path);
  ByteReader reader(file.bytes());
  const auto take_blob = [&] {
    const Bytes blob = reader.take(reader.read<std::uint32_t>());
    if (blob.empty()) fail(ErrorKind::file, "an entry is empty");
    return blob;
  };
  for (auto categories = reader.read<std::uint32_t>(); categories > 0; --categories) {
    if (take_blob().size() > longest_category) fail(ErrorKind::file, "a category's name is too long");
    for (auto blobs = 2 * std::uint64_t{reader.read<std::uint32_t>()}; blobs > 0; --blobs) take_blob();
  }
  if (!reader.rest().empty()) fail(ErrorKind::file, "there are bytes after its last entry");
  return file.bytes().size();
}

}  // namespace

bool TuningCache::is_wanted(const Request& request) {
  return !request.cache.empty() || find_part(request, "algorithms") || request.instruments.dumps.contains("algorithms");
}

TuningCache::TuningCache(const Api& api, const Request& request, LoadLog& log)
    : api_(api), request_(request), path_(cache_file(api, request)) {
  const std::lock_guard lock(active.mutex);
  if (active.users > 0 && active.path != path_) {
    fail(ErrorKind::usage,
         "MegEngine has one cache per process, and another session is using it. Give sessions that live at once the "
         "same cache folder, device, threads, fast_run and weight_preprocess");
  }
  if (!request.cache.empty()) sealed_.emplace(path_.parent_path(), path_.filename(), log);
  if (std::error_code ignored; fs::exists(path_, ignored)) {
    try {
      known_size_ = verified_size(path_);
    } catch (const Error& error) {
      if (request.cache.empty()) {
        fail(ErrorKind::file, "{} is not a fast-run cache, or is damaged: {}. Delete it, or name another file",
             path_.string(), error.what());
      }
      log.notice("cache_rebuilt", format("the cache {} is being rebuilt: {}", path_.string(), error.what()));
    }
  }
  // For a path that does not exist, the runtime starts an empty cache.
  if (active.users == 0) api.check(api.set_cache(known_size_ > 0 ? path_.c_str() : "", 0), "read its cache");
  active.path = path_;
  ++active.users;
}

TuningCache::~TuningCache() {
  const std::lock_guard lock(active.mutex);
  --active.users;
}

void TuningCache::save() {
  const std::lock_guard lock(active.mutex);
  const auto write = [&](const OutputFile& file) {
    const std::string spool = descriptor_path(file.descriptor());
    api_.check(api_.dump_cache(spool.c_str()), "write its cache");
    return verified_size(spool);
  };
  if (const auto& dumps = request_.instruments.dumps; dumps.contains("algorithms")) {
    OutputFile dump(dumps.at("algorithms"));
    write(dump);
    dump.commit();
  }
  if (!sealed_) return;
  OutputFile file(path_);
  // Entries are only ever added.
  const std::uintmax_t size = write(file);
  hit_ = hit_.value_or(true) && size == known_size_;
  if (std::exchange(known_size_, size) != size) file.commit();
  sealed_->seal_new_files();
}

}  // namespace inferometer::megengine
