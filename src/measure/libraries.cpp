#include "measure/libraries.hpp"

#include <link.h>

#include <algorithm>

namespace inferometer {

std::vector<std::string> loaded_libraries(std::span<const fs::path> left_out) {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  std::error_code ignored;
  std::erase_if(paths, [&](const std::string& path) {
    const auto is_it = [&](const fs::path& other) { return fs::equivalent(path, other, ignored); };
    return path.starts_with("/proc/") || !fs::is_regular_file(path, ignored) || std::ranges::any_of(left_out, is_it);
  });
  for (std::string& path : paths) path = fs::absolute(path, ignored);
  return paths;
}

}  // namespace inferometer
