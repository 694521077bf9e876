#include "runtime/release.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/locate.hpp"

namespace inferometer {
namespace {

/// The installer applies the same rule.
bool is_version(std::string_view text) {
  constexpr std::size_t longest = 64;
  const auto is_word = [](const std::string& word) {
    return !word.empty() && word.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  };
  return !text.empty() && text.size() <= longest && text[0] >= '0' && text[0] <= '9' &&
         std::ranges::all_of(split(replaced(text, "+", "."), '.'), is_word);
}

/// The numbers that a version starts with. Libraries leave out a package's "rc1" or ".post1", and add their own "+cpu".
std::vector<std::uint64_t> release_numbers(std::string_view version) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& part : split(version.substr(0, version.find_first_not_of("0123456789.")), '.')) {
    if (const auto number = parse_number<std::uint64_t>(part)) numbers.push_back(*number);
  }
  return numbers;
}

/// The folder into which the library's wheel is unpacked or installed; empty if there is none.
fs::path packages_folder(const RuntimeSpec& runtime, const fs::path& library) {
  if (std::error_code ignored; fs::is_directory(library, ignored)) return library;
  fs::path file = library;
  if (runtime.in_python) {
    const auto files = find_files(library.parent_path().parent_path(), "lib*/python3*/*-packages/" + runtime.library);
    if (files.empty()) return {};
    file = files.front();
  }
  for (std::size_t depth = split(runtime.library, '/').size(); depth > 0; --depth) file = file.parent_path();
  return file;
}

/// Goes by the package's metadata, so nothing is loaded.
bool is_from_release(const RuntimeSpec& runtime, const fs::path& library, const std::string& version) {
  const fs::path folder = packages_folder(runtime, library);
  if (folder.empty()) return false;
  const std::string start_of_path = runtime.library.substr(0, runtime.library.find('*'));
  return std::ranges::any_of(find_files(folder, format("*-{}.dist-info", version)), [&](const fs::path& metadata) {
    // An environment holds other packages too, each with a list of its files. The installer keeps no such list.
    const std::string files = read_text_or_empty(metadata / "RECORD");
    return files.empty() || files.find(start_of_path) != std::string::npos;
  });
}

}  // namespace

ReleaseName parse_release_name(std::string_view text) {
  const std::size_t signs = text.find("==");
  if (signs == std::string_view::npos) return {std::string(text)};
  ReleaseName release{std::string(text.substr(0, signs)), lower_case(text.substr(signs + 2))};
  if (!is_version(release.version)) {
    fail(ErrorKind::usage, "{}: expected one whole version after '==', such as 1.20.1; found '{}'",
         printable_line(text), printable_line(text.substr(signs + 2)));
  }
  return release;
}

std::vector<InstalledRelease> installed_releases(const RuntimeSpec& runtime) {
  std::vector<InstalledRelease> releases;
  for (const std::string& package : {runtime.name, runtime.cuda_package}) {
    if (package.empty()) continue;
    const auto first = std::ssize(releases);
    for (const fs::path& folder : find_files(runtimes_folder(), package + "-*")) {
      const std::string version = folder.filename().string().substr(package.size() + 1);
      if (!is_version(version)) continue;
      if (const auto library = library_in(folder, runtime)) releases.push_back({{package, version}, folder, *library});
    }
    std::ranges::stable_sort(releases.begin() + first, releases.end(), {},
                             [](const InstalledRelease& each) { return release_numbers(each.name.version); });
  }
  return releases;
}

fs::path require_release(const RuntimeSpec& runtime, const std::string& version, const Device& device) {
  if (runtime.library.empty()) {
    fail(ErrorKind::usage, "{0}=={1}: {0} has no releases to install. Name the one that you want with --library",
         runtime.name, version);
  }
  const bool takes_cuda_package = device.kind == "cuda" && !runtime.cuda_package.empty();
  const ReleaseName wanted{takes_cuda_package ? runtime.cuda_package : runtime.name, version};
  if (auto beside = library_in(runtimes_folder() / format("{}-{}", wanted.name, version), runtime)) return *beside;
  for (const auto& usual : {library_in(runtimes_folder() / wanted.name, runtime),
                            takes_cuda_package ? std::nullopt : library_in_own_environment(runtime)}) {
    if (usual && is_from_release(runtime, *usual, version)) return *usual;
  }

  std::vector<std::string> others;
  for (const InstalledRelease& each : installed_releases(runtime)) others.push_back(each.name.text());
  fail(ErrorKind::unavailable, "{0} is not installed{1}. Install it with: inferometer runtimes install {0}",
       wanted.text(), others.empty() ? "" : format(" (found {})", join(others)));
}

void check_release(const Request& request, std::string_view runtime, const std::string& reported) {
  if (release_numbers(reported) == release_numbers(request.release)) return;
  fail(ErrorKind::unavailable,
       "expected {}=={}, but what was loaded from {} reports {}. To measure that build, name it with --library, and "
       "leave out =={}",
       runtime, request.release, request.library.string(), reported.empty() ? "no version" : reported, request.release);
}

}  // namespace inferometer
