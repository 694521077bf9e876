// Reads the model at FUZZ_MODEL, of which FUZZ_FILE is the main file or another part, and exposes its layers.

#include <numeric>

#include "core/files.hpp"
#include "models/layers/rewriter.hpp"
#include "scratch_file.hpp"

using namespace inferometer;

namespace {

void expose_all_layers(const Model& model) {
  static const ScratchFolder folder;
  const auto rewriter = open_rewriter(model, "");
  std::vector<std::size_t> all(rewriter->layers().size());
  std::iota(all.begin(), all.end(), 0);
  rewriter->expose(all, folder.path());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const fs::path model = path_from_environment("FUZZ_MODEL");
  write_scratch_file(data, size);
  is_accepted([] {
    if (const Model read = read_model(model); can_rewrite(read)) expose_all_layers(read);
  });
  return 0;
}
