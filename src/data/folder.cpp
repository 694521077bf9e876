#include "data/folder.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/output_file.hpp"
#include "data/file_names.hpp"
#include "data/limits.hpp"

namespace inferometer {
namespace {

void add_files_below(const fs::path& top, const fs::path& inner, int depth, std::vector<std::string>& files) {
  check_folder_depth(top / inner, depth);
  const Folder folder = read_folder(top / inner);
  for (const std::string& file : folder.files) files.push_back(inner / file);
  for (const std::string& name : folder.folders) add_files_below(top, inner / name, depth + 1, files);
}

}  // namespace

Folder read_folder(const fs::path& path, const fs::path& skipped) {
  Folder folder;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "Thumbs.db" || name == "desktop.ini" || name == "__MACOSX") continue;
    if (name == skipped.filename() && fs::equivalent(entry->path(), skipped, ignored)) continue;
    (entry->is_directory(ignored) ? folder.folders : folder.files).push_back(std::move(name));
  }
  if (error) fail(ErrorKind::file, "cannot read {}: {}", path.string(), error.message());
  std::ranges::sort(folder.files, natural_less);
  std::ranges::sort(folder.folders, natural_less);
  return folder;
}

void check_folder_depth(const fs::path& folder, int depth) {
  if (depth <= limits::folder_depth) return;
  fail(ErrorKind::file, "{}: folders are nested more than {} deep. Is one a link to its own parent?", folder.string(),
       limits::folder_depth);
}

std::vector<std::string> files_below(const fs::path& folder) {
  std::vector<std::string> files;
  add_files_below(folder, {}, 1, files);
  return files;
}

void save_order(const fs::path& folder, const std::vector<std::string>& subfolders) {
  if (std::ranges::is_sorted(subfolders, natural_less) && !fs::exists(folder / order_file)) return;
  OutputFile file(folder / order_file);
  file.write(join(subfolders, "\n") + "\n");
  file.commit();
}

std::vector<std::string> in_saved_order(const fs::path& folder, std::vector<std::string> subfolders) {
  std::map<std::string, std::size_t> places;
  for (const std::string& name : split(read_text_or_empty(folder / order_file), '\n')) {
    places.emplace(trim(name), places.size());
  }
  std::ranges::stable_sort(subfolders, {}, [&](const std::string& name) {
    const auto place = places.find(name);
    return place == places.end() ? places.size() : place->second;
  });
  return subfolders;
}

}  // namespace inferometer
