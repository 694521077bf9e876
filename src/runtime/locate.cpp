#include "runtime/locate.hpp"

#include <dlfcn.h>

#include "core/errors.hpp"
#include "runtime/python.hpp"
#include "runtime/release.hpp"
#include "runtime/wheel.hpp"

namespace inferometer {
namespace {

std::optional<fs::path> first_match(const fs::path& folder, const std::string& pattern) {
  const auto matches = find_files(folder, pattern);
  if (matches.empty()) return std::nullopt;
  return matches.front();
}

}  // namespace

fs::path own_library() {
  // Asking for our library rather than the program also works inside a user's own program.
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&first_match), &self);
  return fs::absolute(self.dli_fname);
}

fs::path install_prefix() { return fs::weakly_canonical(own_library().parent_path()).parent_path(); }

fs::path runtimes_folder() {
  if (const fs::path home = variable("INFEROMETER_HOME"); !home.empty()) return home / "runtimes";
  const fs::path data = variable("XDG_DATA_HOME");
  return (data.empty() ? fs::path(variable("HOME")) / ".local/share" : data) / "inferometer/runtimes";
}

std::optional<fs::path> library_in(const fs::path& folder, const RuntimeSpec& runtime) {
  if (!runtime.in_python) return first_match(folder, runtime.library);
  if (auto interpreter = find_interpreter(folder)) return interpreter;
  return !runtime.library.empty() && first_match(folder, runtime.library) ? std::optional(folder) : std::nullopt;
}

std::optional<fs::path> library_in_own_environment(const RuntimeSpec& runtime) {
  auto file = first_match(install_prefix(), "lib*/python3*/*-packages/" + runtime.library);
  if (!runtime.in_python) return file;
  const fs::path own = own_python();
  return own.empty() || (!file && !runtime.library.empty()) ? std::nullopt : std::optional(own);
}

std::optional<fs::path> find_library(const RuntimeSpec& runtime, const Device& device) {
  if (runtime.in_python && runtime.library.empty()) return library_in_own_environment(runtime);
  auto for_cuda =
      runtime.cuda_package.empty() ? std::nullopt : library_in(runtimes_folder() / runtime.cuda_package, runtime);
  if (device.kind == "cuda" && for_cuda) return for_cuda;
  if (auto installed = library_in(runtimes_folder() / runtime.name, runtime)) return installed;
  if (auto own = library_in_own_environment(runtime)) return own;
  return for_cuda;
}

fs::path require_library(const RuntimeSpec& runtime, const std::string& release, const fs::path& given,
                         const Device& device) {
  if (given.empty()) {
    if (!release.empty()) return require_release(runtime, release, device);
    if (const auto found = find_library(runtime, device)) return *found;
    if (runtime.in_python && runtime.library.empty())
      fail(ErrorKind::unavailable, "there is no python3 on the PATH. Name a Python that has NumPy with --library");
    fail(ErrorKind::unavailable, "the runtime {} is not installed. Install it with: inferometer runtimes install {}",
         runtime.name, runtime.name);
  }
  if (is_wheel(given)) return require_library(runtime, release, unpacked_wheel(given, runtime), device);
  if (runtime.in_python) {
    if (const auto found = library_in(given, runtime)) return *found;
    fail(ErrorKind::unavailable,
         "--library {}: {} runs in Python, so expected an interpreter or an environment's folder; found neither",
         given.string(), runtime.name);
  }
  std::error_code ignored;
  if (fs::is_regular_file(given, ignored)) return given;
  const std::string file_pattern = fs::path(runtime.library).filename();
  for (const std::string& pattern : {file_pattern, "lib/" + file_pattern, runtime.library}) {
    if (const auto found = first_match(given, pattern)) return *found;
  }
  fail(ErrorKind::unavailable, "--library {}: expected the library {} or a folder that holds it; found neither",
       given.string(), file_pattern);
}

}  // namespace inferometer
