#include "adapters/litert/source.hpp"

#include <sys/mman.h>

#include <fstream>

#include "core/errors.hpp"
#include "models/task_bundle.hpp"

namespace inferometer::litert {

Source::Source(const Model& model, const Entry& entry) : path_(model.file()) {
  const MappedFile mapped(path_);
  BundledEntry chosen{mapped.bytes(), entry.name};
  if (model.format == "task") {
    chosen = find_bundled_entry(mapped.bytes(), entry.name);
    // A file in memory is aligned as the kernels need, and a kill leaves nothing of it.
    unpacked_ = Descriptor(memfd_create("model", MFD_CLOEXEC));
    path_ = descriptor_path(unpacked_.get());
    if (!(std::ofstream(path_, std::ios::binary) << as_text(chosen.model) << std::flush)) {
      fail(ErrorKind::file, "cannot take '{}' out of the bundle: {}", entry.name, system_reason());
    }
  }
  file_ = tflite::read_file(chosen.model);
  signature_index_ = file_.signature_index(chosen.signature);
}

}  // namespace inferometer::litert
