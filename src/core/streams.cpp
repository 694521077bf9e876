#include "core/streams.hpp"

#include <unistd.h>

#include "core/text.hpp"

namespace inferometer {
namespace {

bool lists_descriptors(const fs::path& folder) {
  return folder.native().starts_with("/proc/") && folder.filename() == "fd";
}

}  // namespace

fs::path final_target(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  if (!target.has_filename()) target = target.parent_path();
  for (int links = 0; links < most_links; ++links) {
    const fs::path folder = fs::weakly_canonical(target.parent_path(), error);
    if (error) break;
    target = (folder / target.filename()).lexically_normal();
    if (lists_descriptors(folder) || !fs::is_symlink(target, error)) break;
    target = folder / fs::read_symlink(target, error);
  }
  return target.has_filename() ? target : target.parent_path();
}

std::optional<Stream> stream_behind(const fs::path& path) {
  if (path == "-") return Stream{STDOUT_FILENO};
  const fs::path target = final_target(path);
  const auto number = parse_number<int>(target.filename().native());
  if (!number || !lists_descriptors(target.parent_path())) return std::nullopt;
  std::error_code ignored;
  return Stream{*number, target.parent_path() == fs::canonical("/proc/self/fd", ignored)};
}

bool is_stdout(const fs::path& path) {
  const auto stream = stream_behind(path);
  return stream && stream->is_ours && stream->descriptor == STDOUT_FILENO;
}

}  // namespace inferometer
