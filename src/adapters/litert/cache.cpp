#include "adapters/litert/cache.hpp"

#include <fcntl.h>

#include "core/digest.hpp"
#include "core/text.hpp"

namespace inferometer::litert {
namespace {

std::string key_for(const Request& request, std::string_view gpu) {
  std::string files;
  for (const ModelFile& file : request.model.files) files += digest_of_file(file.path);
  const std::string facts = format(
      "{} {} {} {} {} {}", files, digest_of_file(request.library), gpu, to_string(request.precision),
      request.option("cpu_fallback") + request.option("delegate_clustering"), request.model.entry(request.entry)->name);
  return "litert-" + hex_of(digest_of(as_bytes(facts)));
}

std::optional<fs::file_time_type> time_of(const fs::path& path) {
  std::error_code missing;
  const auto time = fs::last_write_time(path, missing);
  return missing ? std::nullopt : std::optional(time);
}

}  // namespace

// LiteRT's option parser has no escapes, so it is never given a user's path.
Cache::Cache(const Request& request, std::string_view gpu, LoadLog& log)
    : key_(key_for(request, gpu)),
      target_(request.cache / (key_ + (gpu.empty() ? ".xnnpack" : "_mldrift_program_cache.bin"))),
      sealed_(request.cache, target_.filename(), log),
      earlier_time_(time_of(target_)) {
  // This also refuses a folder that cannot be written, which the GPU would pass over in silence.
  if (!earlier_time_) built_.emplace(target_);
  if (gpu.empty()) {
    if (earlier_time_) given_ = open_for_reading(target_);
    settings_ =
        format("weight_cache_file_path = \"{}\"\n", descriptor_path(built_ ? built_->descriptor() : given_.get()));
  } else {
    built_.reset();
    given_ = Descriptor(open(request.cache.c_str(), O_DIRECTORY | O_CLOEXEC));
    settings_ = format("serialization_dir = \"{}\"\nmodel_cache_key = \"{}\"\nserialize_program_cache = true\n",
                       descriptor_path(given_.get()), key_);
  }
}

bool Cache::hit() const { return earlier_time_ && time_of(target_) == earlier_time_; }

void Cache::save() {
  std::error_code ignored;
  if (built_ && !time_of(target_) && !fs::is_empty(descriptor_path(built_->descriptor()), ignored)) {
    // XNNPACK may go on writing to its own file.
    OutputFile copy(target_);
    copy.write(MappedFile(descriptor_path(built_->descriptor())).bytes());
    copy.commit();
  }
  sealed_.seal_new_files();
}

}  // namespace inferometer::litert
