#include "runtime/shared_library.hpp"

#include <dlfcn.h>

#include "core/errors.hpp"

namespace inferometer {

SharedLibrary::SharedLibrary(const fs::path& path, Scope scope) : SharedLibrary(fs::absolute(path), scope, {}) {}

SharedLibrary::SharedLibrary(fs::path path, Scope scope, AsNamed /*tag*/)
    : path_(std::move(path)),
      handle_(dlopen(path_.c_str(), RTLD_LAZY | (scope == Scope::global ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ != nullptr) return;
  const std::string reason = replaced(dlerror(), path_.string() + ": ", "");
  fail(ErrorKind::unavailable, "cannot load the library {}: {}{}", path_.string(), reason,
       reason.find(" map ") != std::string::npos ? ". Memory has run out, or its file system is mounted noexec" : "");
}

SharedLibrary::Symbol SharedLibrary::optional_symbol(const char* name) const { return {dlsym(handle_, name)}; }

SharedLibrary::Symbol SharedLibrary::symbol(const char* name) const {
  const Symbol found = optional_symbol(name);
  if (found.address == nullptr) {
    fail(ErrorKind::unavailable,
         "cannot drive {}: it has no function {}, so it is another runtime or a version with another API",
         path_.string(), name);
  }
  return found;
}

}  // namespace inferometer
