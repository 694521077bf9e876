#include "runtime/sealed_cache.hpp"

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/output_file.hpp"

namespace inferometer {
namespace {

/// Empty if it cannot be read, as when another process has just removed it.
std::string digest_or_empty(const fs::path& file) try { return digest_of_file(file); } catch (const Error&) {
  return {};
}

}  // namespace

SealedCache::SealedCache(fs::path folder, std::string pattern, LoadLog& log)
    : folder_(std::move(folder)), pattern_(std::move(pattern)) {
  for (const fs::path& file : find_files(folder_, pattern_)) {
    std::error_code error;
    const std::string seal = read_text_or_empty(seal_of(file));
    if (!seal.empty() && seal == digest_or_empty(file)) {
      sealed_[file] = fs::last_write_time(file, error);
      continue;
    }
    if (!fs::remove(file, error) && error) {
      fail(ErrorKind::file,
           "the cache {} is damaged or has no seal, and cannot be removed: {}. Give --cache another folder",
           file.string(), error.message());
    }
    fs::remove(seal_of(file), error);
    if (!seal.empty())
      log.notice("cache_rebuilt", format("the cache {} was damaged, and is being rebuilt.", file.string()));
  }
}

void SealedCache::seal_new_files() {
  for (const fs::path& file : find_files(folder_, pattern_)) {
    std::error_code gone;
    const fs::file_time_type written = fs::last_write_time(file, gone);
    if (gone || std::exchange(sealed_[file], written) == written) continue;
    OutputFile seal(seal_of(file));
    seal.write(digest_or_empty(file));
    seal.commit();
  }
}

fs::path SealedCache::seal_of(const fs::path& file) {
  return file.parent_path() / format(".{}.seal", file.filename().string());
}

}  // namespace inferometer
