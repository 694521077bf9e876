// ExecuTorch has only a C++ API, so its sessions are in a plug-in that `runtimes install` compiles. This part finds it.

#include "adapters/executorch/plugin/spec.hpp"
#include "core/errors.hpp"
#include "runtime/locate.hpp"
#include "runtime/plugin.hpp"
#include "runtime/release.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer {
namespace {

std::string how_to_compile(const fs::path& folder) {
  const fs::path root = folder.parent_path().parent_path();
  std::error_code ignored;
  if (fs::equivalent(root, runtimes_folder() / "executorch", ignored)) {
    return "Compile it with: inferometer runtimes install executorch";
  }
  for (const InstalledRelease& release : installed_releases(executorch_spec())) {
    if (fs::equivalent(root, release.folder, ignored))
      return "Compile it with: inferometer runtimes install " + release.name.text();
  }
  return format(
      "Compile it with: python3 -m inferometer.install executorch --prefix {} --plugin-for {}  Or use the "
      "pinned build: inferometer runtimes install executorch",
      install_prefix().string(), root.string());
}

/// A second copy of a kernel library aborts the process, and a second copy of the runtime would go unused.
void claim_process(const fs::path& folder) {
  static const fs::path first = folder;
  if (folder != first) {
    fail(ErrorKind::unavailable, "a process can load only one ExecuTorch: this one has {}, so it cannot take {}",
         first.string(), folder.string());
  }
}

const Runtime& load(const fs::path& library) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(library).parent_path());
  if (!library.filename().string().starts_with("libexecutorch.so")) {
    fail(ErrorKind::unavailable, "cannot drive {}: expected ExecuTorch's libexecutorch.so", library.string());
  }
  const fs::path plugin = folder / "inferometer_plugin.so";
  if (!fs::exists(plugin)) {
    fail(ErrorKind::unavailable, "the ExecuTorch in {} has no plug-in yet. {}", folder.string(),
         how_to_compile(folder));
  }
  claim_process(folder);
  const Runtime& runtime = load_plugin(plugin, how_to_compile(folder));
  // Kernels and delegates register themselves as their library loads.
  for (const char* part : {"kernels_optimized", "kernels_quantized", "backend_xnnpack"}) {
    for (const fs::path& path : find_files(folder, format("libexecutorch_{}.so", part))) {
      const SharedLibrary loaded_for_good(path);
    }
  }
  return runtime;
}

class ExecuTorchLoader final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return executorch_spec(); }

  LibraryFacts probe(const fs::path& library) const override { return load(library).probe(library); }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    return log.time("library", [&] { return &load(request.library); })->open(request, log);
  }
};

}  // namespace

const Runtime& executorch_runtime() {
  static const ExecuTorchLoader runtime;
  return runtime;
}

}  // namespace inferometer
