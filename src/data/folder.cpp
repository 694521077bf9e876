#include "data/folder.hpp"

#include <algorithm>
#include <map>
#include <set>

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
  std::set<fs::path> cases;
  for (const fs::path& file : find_files(folder, "*/*.npy")) cases.insert(file.parent_path());
  const bool names_tell_all = cases.size() == subfolders.size() && std::ranges::is_sorted(subfolders, natural_less);
  if (names_tell_all && !fs::exists(folder / order_file)) return;
  OutputFile file(folder / order_file);
  file.write(join(subfolders, "\n") + "\n");
  file.commit();
}

void save_order_of_received(const fs::path& folder, const std::vector<std::string>& files) {
  std::set<std::string, decltype(&natural_less)> subfolders(natural_less);
  for (const std::string& file : files) {
    if (file == order_file) return;
    if (const std::size_t slash = file.find('/'); slash != std::string::npos) subfolders.insert(file.substr(0, slash));
  }
  if (!subfolders.empty()) save_order(folder, {subfolders.begin(), subfolders.end()});
}

std::vector<std::string> in_saved_order(const fs::path& folder, std::vector<std::string> subfolders) {
  if (!fs::exists(folder / order_file)) return subfolders;
  std::map<std::string, std::size_t> places;
  for (const std::string& name : split(read_text_or_empty(folder / order_file), '\n')) {
    places.emplace(trim(name), places.size());
  }
  for (const std::string& name : subfolders) {
    if (places.contains(name)) continue;
    fail(ErrorKind::file,
         "{}: the case '{}' is not of the set that was last saved here. Remove the earlier cases, or delete {} to read "
         "all "
         "in the order of their names",
         folder.string(), name, (folder / order_file).string());
  }
  std::ranges::sort(subfolders, {}, [&](const std::string& name) { return places.at(name); });
  return subfolders;
}

}  // namespace inferometer
