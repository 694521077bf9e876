#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "core/files.hpp"
#include "core/json.hpp"

// The interpreter that has loaded this library, through Python's stable ABI. Its functions are looked up in the
// process, so the library builds and loads with no Python.

namespace inferometer::python {

/// Holds the interpreter's lock. Every use of an Object needs it, even its destruction.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  int state_;
};

/// Owns a reference. A Python exception becomes an Error that shows the user's traceback.
class Object {
 public:
  Object() = default;
  explicit Object(const Json& value);
  explicit Object(std::size_t index);
  /// Bytes that are not UTF-8 survive, as they do in Python's own file names.
  explicit Object(std::string_view text);
  Object(const Object& other);
  Object(Object&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Object();

  /// One of the modules that are built into the library.
  static Object import(const char* module);
  /// These views do not own their memory.
  static Object view_of(Bytes memory);
  static Object writable_view_of(std::span<std::byte> memory);

  explicit operator bool() const { return pointer_ != nullptr; }
  Object operator[](const char* attribute) const;
  Object operator()() const;
  Object operator()(std::initializer_list<Object> arguments) const;

  bool is_true() const;
  /// The content of a `bytes`, which lives as long as that does.
  std::string_view bytes() const;
  Json json() const { return parse_json(bytes()); }

 private:
  /// Takes over a new reference. Null means that an exception is pending.
  static Object own(void* pointer);
  [[noreturn]] static void throw_pending();
  static const Object& start_module();

  void* pointer_ = nullptr;
};

struct BuiltInModule {
  const char* name;
  const char* source;
};

/// Every .py file under src/adapters.
std::span<const BuiltInModule> built_in_modules();

}  // namespace inferometer::python
