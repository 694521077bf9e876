#include "runtime/native_model.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <mutex>

#include "core/errors.hpp"

namespace inferometer {
namespace {

bool is_loaded(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

Descriptor copy_to_memory(Bytes content) {
  Descriptor file = file_in_memory(content);
  // The loader knows a library by its path, so an earlier copy's descriptor number would give that copy.
  while (file.get() >= 0 && is_loaded(descriptor_path(file.get())))
    file = Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, file.get()));
  if (file.get() < 0) {
    fail(ErrorKind::unavailable, "cannot copy the model's library to memory: {}", system_reason());
  }
  return file;
}

}  // namespace

void load_native_model(const fs::path& path, Bytes content, const std::function<void(const std::string&)>& load) {
  static std::mutex loading;
  const std::scoped_lock lock(loading);
  if (!path.empty() && !is_loaded(fs::absolute(path))) return load(fs::absolute(path));
  const Descriptor copy = copy_to_memory(content);
  load(descriptor_path(copy.get()));
}

}  // namespace inferometer
