#include "core/records.hpp"

#include "core/digest.hpp"

namespace inferometer {

void Host::add_libraries(std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    const auto [place, is_new] = libraries.try_emplace(path);
    try {
      if (is_new) place->second = digest_of_file(path);
    } catch (const Error&) {
      place->second.clear();
    }
  }
}

}  // namespace inferometer
