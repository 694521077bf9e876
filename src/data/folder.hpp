#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

/// The names in a folder of data, in natural order, without hidden files and those that desktops leave behind.
struct Folder {
  std::vector<std::string> files;
  std::vector<std::string> folders;
};

/// The file `skipped` is left out.
Folder read_folder(const fs::path& path, const fs::path& skipped = {});

/// Refuses a folder that lies too many levels below the one that was named, as a link to its own parent does.
void check_folder_depth(const fs::path& folder, int depth);

/// The files in and below the folder, as paths from it.
std::vector<std::string> files_below(const fs::path& folder);

/// The hidden file that lists a folder's saved cases, where their order is not that of their names, or cases of an
/// earlier save lie beside them.
inline constexpr std::string_view order_file = ".order";

void save_order(const fs::path& folder, const std::vector<std::string>& subfolders);
/// The same after files have arrived from another machine, which knew nothing of the earlier ones. `files` are their
/// paths from the folder.
void save_order_of_received(const fs::path& folder, const std::vector<std::string>& files);
/// `subfolders` come in natural order. A file error if the list lacks one.
std::vector<std::string> in_saved_order(const fs::path& folder, std::vector<std::string> subfolders);

}  // namespace inferometer
