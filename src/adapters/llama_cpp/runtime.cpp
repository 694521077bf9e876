// The sessions of llama.cpp are in a plug-in, which is compiled for each build of it. This part finds and loads that.

#include <algorithm>
#include <mutex>

#include "adapters/llama_cpp/own_build.hpp"
#include "adapters/llama_cpp/plugin/spec.hpp"
#include "core/errors.hpp"
#include "core/json.hpp"
#include "runtime/plugin.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer {
namespace llama {
namespace {

constexpr std::string_view install_again = "Build it again with: inferometer runtimes install llama-cpp";

/// The installer lists the processor's instructions. Even loading the library may run one of them.
void check_processor(const fs::path& root) {
  const std::string cpus = replaced(read_text_or_empty("/proc/cpuinfo"), "\n", " ");
  std::vector<std::string> lacking = split(trim(read_text_or_empty(root / "instructions.txt")), ' ');
  std::erase_if(lacking, [&](const std::string& name) {
    return name.empty() || cpus.empty() || cpus.find(" " + name + " ") != std::string::npos;
  });
  if (lacking.empty()) return;
  fail(ErrorKind::unavailable, "the llama.cpp in {} was built for another processor: this one lacks {}. {}",
       root.string(), join(lacking), install_again);
}

void check_unchanged(const fs::path& root, const fs::path& library) {
  const fs::path path = root / "receipt.json";
  const Json receipt = with_context(path.string(), [&] { return parse_json(read_text_or_empty(path)); });
  const Json* size = receipt["sizes"].find(library.lexically_relative(root).string());
  if (size != nullptr && size->count() == fs::file_size(library)) return;
  fail(ErrorKind::unavailable, "{} is not the library that its plug-in was compiled for. {}", library.string(),
       install_again);
}

fs::path real_library(const fs::path& given) {
  if (!given.filename().string().starts_with("libllama.so"))
    fail(ErrorKind::unavailable, "cannot drive {}: expected llama.cpp's libllama.so", given.string());
  std::error_code error;
  fs::path library = fs::canonical(given, error);
  if (error) fail(ErrorKind::unavailable, "cannot load the library {}: {}", given.string(), error.message());
  return library;
}

/// Whether `runtimes install` built it, in this home or another.
bool is_ours(const fs::path& library) {
  std::error_code ignored;
  const fs::path root = library.parent_path().parent_path();
  return fs::exists(root / "instructions.txt", ignored) && fs::exists(root / "receipt.json", ignored);
}

fs::path find_plugin(const fs::path& library) {
  if (!is_ours(library)) return plugin_for_own_build(library);
  const fs::path root = library.parent_path().parent_path();
  check_processor(root);
  check_unchanged(root, library);
  return root / "lib/inferometer_plugin.so";
}

/// `cmake --install` leaves the libraries with no path to each other, so each is loaded before those that need it.
void load_libraries(const fs::path& library) {
  for (const char* pattern : {"libggml-base.so*", "libggml-*.so.*", "libggml.so*"}) {
    for (const fs::path& path : find_files(library.parent_path(), pattern)) {
      try {
        if (!fs::is_symlink(path) || path.extension() == ".so") const SharedLibrary loaded_for_good(path);
      } catch (const Error&) {
        continue;  // If llama.cpp needs this one, loading that fails with the reason.
      }
    }
  }
  const SharedLibrary loaded_for_good(library);
}

class Loader final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return declaration(); }

  Environment environment(const Request& /*request*/) const override {
    // An abort would start a debugger, OpenMP could use fewer threads unseen, and random routing gives wrong logits.
    return {{"GGML_NO_BACKTRACE", "1"},
            {"OMP_DYNAMIC", "false"},
            {"OMP_THREAD_LIMIT", std::to_string(max_threads)},
            {"LLAMA_MOE_RANDOM_ROUTING", "0"}};
  }

  void prepare_library(const fs::path& library) const override { find_plugin(real_library(library)); }

  LibraryFacts probe(const fs::path& library) const override {
    LoadLog unused;
    return load(library, unused).probe(fs::canonical(library));
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    return load(request.library, log).open(request, log);
  }

 private:
  const Runtime& load(const fs::path& given, LoadLog& log) const {
    const fs::path library = real_library(given);
    const std::scoped_lock lock(mutex_);
    if (library == library_) return *plugin_;
    // A second build would bind to the first one's ggml.
    if (!library_.empty()) {
      fail(ErrorKind::unavailable, "a process can load only one llama.cpp: this one has {}, so it cannot take {}",
           library_.string(), library.string());
    }
    const fs::path path = find_plugin(library);
    plugin_ = log.time("library", [&] {
      load_libraries(library);
      return &load_plugin(path, is_ours(library) ? install_again : "Remove that plug-in, and it is compiled again");
    });
    library_ = library;
    return *plugin_;
  }

  mutable std::mutex mutex_;
  mutable fs::path library_;
  mutable const Runtime* plugin_ = nullptr;
};

}  // namespace
}  // namespace llama

const Runtime& llama_cpp_runtime() {
  static const llama::Loader runtime;
  return runtime;
}

}  // namespace inferometer
