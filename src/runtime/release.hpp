#pragma once

#include "runtime/runtime.hpp"

// Releases of a runtime beside the pinned one. Each is in the folder PACKAGE-VERSION of `runtimes_folder`.

namespace inferometer {

/// NAME, or NAME==VERSION.
struct ReleaseName {
  std::string name;
  std::string version;  ///< Empty if none is asked for.

  std::string text() const { return version.empty() ? name : name + "==" + version; }
};

/// A usage error if what follows "==" is not a version. A version is safe as a part of a file's name.
ReleaseName parse_release_name(std::string_view text);

struct InstalledRelease {
  ReleaseName name;
  fs::path folder;
  fs::path library;
};

/// Those of the runtime and then of its `cuda_package`, the oldest first. The pinned ones are left out.
std::vector<InstalledRelease> installed_releases(const RuntimeSpec& runtime);

/// The main library of that release: in its own folder, or else the usual library if its package has that version.
/// Throws `unavailable` with the command that installs it.
fs::path require_release(const RuntimeSpec& runtime, const std::string& version, const Device& device);

/// Throws unless the loaded library reports the release that the request asks for.
void check_release(const Request& request, std::string_view runtime, const std::string& reported);

}  // namespace inferometer
