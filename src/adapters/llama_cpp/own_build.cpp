#include "adapters/llama_cpp/own_build.hpp"

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/output_file.hpp"
#include "core/subprocess.hpp"
#include "runtime/install.hpp"
#include "runtime/locate.hpp"
#include "runtime/plugin.hpp"

namespace inferometer::llama {
namespace {

/// An installed build has its headers in ../include. In a source tree, ggml's are apart and the library lies deeper.
std::vector<fs::path> find_headers(const fs::path& library) {
  fs::path root = library.parent_path();
  for (int level = 0; level < 4; ++level, root = root.parent_path()) {
    std::vector<fs::path> headers = find_files(root, "include/llama.h");
    if (headers.empty()) continue;
    const bool is_source_tree = !find_files(root, "ggml/include/ggml.h").empty();
    for (fs::path& header : find_files(root, is_source_tree ? "ggml/include/gg*.h" : "include/gg*.h"))
      headers.push_back(std::move(header));
    return headers;
  }
  fail(ErrorKind::unavailable,
       "cannot drive {}: expected its headers, as include/llama.h in a folder above it; found none. "
       "Name a build that has them, or use: inferometer runtimes install llama-cpp",
       library.string());
}

fs::path find_beside(const fs::path& library, std::string_view name) {
  const auto found = find_files(library.parent_path(), format("{}*", name));
  if (found.empty()) fail(ErrorKind::unavailable, "cannot drive {}: there is no {} beside it", library.string(), name);
  return found.front();
}

std::string digest_of_sources(const fs::path& library, const std::vector<fs::path>& headers) {
  Digest digest;
  digest.add(as_bytes(plugin_stamp()));
  digest.add(MappedFile(library).bytes());
  for (const auto& files : {headers, find_files(install_prefix(), "share/inferometer/plugins/llama_cpp/*")}) {
    for (const fs::path& file : files) digest.add(MappedFile(file).bytes());
  }
  return hex_of(digest.text());
}

/// The installer compiles for a folder like its own, so it gets one made of links. The user's is only read.
fs::path compile_in(const fs::path& folder, const fs::path& library, const std::vector<fs::path>& headers) {
  fs::create_directory(folder / "lib");
  fs::create_directory(folder / "include");
  fs::create_symlink(library, folder / "lib/libllama.so");
  for (const char* name : {"libggml.so", "libggml-base.so"})
    fs::create_symlink(find_beside(library, name), folder / "lib" / name);
  for (const fs::path& header : headers) fs::create_symlink(header, folder / "include" / header.filename());

  std::vector<std::string> command = python_command("install", "compiling a plug-in");
  command.insert(command.end(),
                 {"--prefix=" + install_prefix().string(), "--plugin-for=" + folder.string(), "llama-cpp"});
  const Capture failure;
  const Capture progress;
  const SpawnOptions options{.output = failure.descriptor(), .errors = progress.descriptor(), .dies_with_parent = true};
  if (Subprocess(spawn(command, options)).wait() != 0) {
    fail(ErrorKind::unavailable, "cannot drive {}: {}", library.string(),
         failure.text().empty() ? progress.text() : replaced(failure.text(), "cannot install llama-cpp: ", ""));
  }
  return folder / "lib/inferometer_plugin.so";
}

}  // namespace

fs::path plugin_for_own_build(const fs::path& library) {
  const std::vector<fs::path> headers = find_headers(library);
  const fs::path folder = runtimes_folder().parent_path() / "plugins";
  fs::path plugin = folder / format("llama-cpp-{}.so", digest_of_sources(library, headers));
  std::error_code error;
  if (fs::exists(plugin, error)) return plugin;
  fs::create_directories(folder, error);
  if (error) {
    fail(ErrorKind::unavailable, "cannot keep a plug-in in {}: {}. Set INFEROMETER_HOME to a folder that you can write",
         folder.string(), error.message());
  }
  const ScratchFolder scratch;
  OutputFile file(plugin);
  file.write(MappedFile(compile_in(scratch.path(), library, headers)).bytes());
  file.commit();
  return plugin;
}

}  // namespace inferometer::llama
