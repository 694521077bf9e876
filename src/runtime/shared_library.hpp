#pragma once

#include "core/files.hpp"

namespace inferometer {

/// A vendor's library. It stays loaded for the life of the process, because runtimes keep threads and static state.
class SharedLibrary {
 public:
  enum class Scope { local, global };

  /// Converts to any pointer, so that an API is declared as `int (*run)(void*) = library.symbol("run");`.
  struct Symbol {
    void* address;

    template <class Target>
    operator Target*() const {
      return reinterpret_cast<Target*>(address);
    }
  };

  /// Throws `unavailable` with the loader's reason.
  explicit SharedLibrary(const fs::path& path, Scope scope = Scope::local);
  /// The same for a library that the loader is to find by its name, such as a driver.
  static SharedLibrary from_system(const char* name) { return {name, Scope::local, {}}; }

  /// Throws `unavailable` if the library lacks it.
  Symbol symbol(const char* name) const;
  /// Null if the library lacks it.
  Symbol optional_symbol(const char* name) const;
  const fs::path& path() const { return path_; }

 private:
  struct AsNamed {};
  SharedLibrary(fs::path path, Scope scope, AsNamed /*tag*/);

  fs::path path_;
  void* handle_;
};

}  // namespace inferometer
