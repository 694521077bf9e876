#include "runtime/nvidia_libraries.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer {

void load_nvidia_libraries(const fs::path& packages, std::initializer_list<std::string_view> names) {
  const std::vector<std::string> own_folders = split(variable("LD_LIBRARY_PATH"), ':');
  for (const std::string_view name : names) {
    for (const char* folder : {"nvidia/*/lib", "tensorrt_libs"}) {
      for (const fs::path& file : find_files(packages, format("{}/lib{}.so.*", folder, name))) {
        const bool is_overridden = std::ranges::any_of(own_folders, [&](const std::string& each) {
          std::error_code ignored;
          return !each.empty() && fs::exists(each / file.filename(), ignored);
        });
        if (!is_overridden) [[maybe_unused]]
          const SharedLibrary stays_loaded(file);
      }
    }
  }
}

}  // namespace inferometer
