#include "adapters/python/api.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/shared_library.hpp"

namespace inferometer::python {
namespace {

SharedLibrary::Symbol symbol(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) fail(ErrorKind::unavailable, "expected CPython 3.10 or later, but it has no {}", name);
  return {address};
}

using Size = std::ptrdiff_t;

struct Api {
  int (*lock)() = symbol("PyGILState_Ensure");
  void (*unlock)(int) = symbol("PyGILState_Release");
  void* (*thread_state)() = symbol("PyGILState_GetThisThreadState");
  void* (*save_thread)() = symbol("PyEval_SaveThread");
  void (*add_reference)(void*) = symbol("Py_IncRef");
  void (*drop_reference)(void*) = symbol("Py_DecRef");
  void* (*compile)(const char*, const char*, int) = symbol("Py_CompileString");
  void* (*run_as_module)(const char*, void*) = symbol("PyImport_ExecCodeModule");
  void* (*import)(const char*) = symbol("PyImport_ImportModule");
  void* (*attribute)(void*, const char*) = symbol("PyObject_GetAttrString");
  void* (*call_plain)(void*) = symbol("PyObject_CallNoArgs");
  void* (*call)(void*, void*) = symbol("PyObject_CallObject");
  int (*is_true)(void*) = symbol("PyObject_IsTrue");
  void (*fetch_error)(void**, void**, void**) = symbol("PyErr_Fetch");
  void (*normalise_error)(void**, void**, void**) = symbol("PyErr_NormalizeException");
  int (*set_traceback)(void*, void*) = symbol("PyException_SetTraceback");
  void (*clear_error)() = symbol("PyErr_Clear");
  void* (*new_flag)(long) = symbol("PyBool_FromLong");
  void* (*new_integer)(long long) = symbol("PyLong_FromLongLong");
  void* (*new_real)(double) = symbol("PyFloat_FromDouble");
  void* (*new_text)(const char*, Size) = symbol("PyUnicode_DecodeFSDefaultAndSize");
  void* (*new_view)(const void*, Size, int) = symbol("PyMemoryView_FromMemory");
  void* (*new_tuple)(Size) = symbol("PyTuple_New");
  int (*set_in_tuple)(void*, Size, void*) = symbol("PyTuple_SetItem");
  void* (*new_list)(Size) = symbol("PyList_New");
  int (*append)(void*, void*) = symbol("PyList_Append");
  void* (*new_dict)() = symbol("PyDict_New");
  int (*set_in_dict)(void*, void*, void*) = symbol("PyDict_SetItem");
  int (*read_bytes)(void*, char**, Size*) = symbol("PyBytes_AsStringAndSize");
};

const Api& api() {
  static const Api functions;
  return functions;
}

constexpr int file_input = 257;
constexpr int readable = 0x100;
constexpr int writable = 0x200;

int lock_with_lasting_state() {
  // Python would otherwise make and destroy a state for a thread of ours at each call, inside the clock.
  if (api().thread_state() == nullptr) {
    api().lock();
    api().save_thread();
  }
  return api().lock();
}

}  // namespace

Lock::Lock() : state_(lock_with_lasting_state()) {}
// NOLINTNEXTLINE(bugprone-exception-escape): only the first call of `api` can throw.
Lock::~Lock() { api().unlock(state_); }

Object::Object(const Json& value) {
  switch (value.kind()) {
    case Json::Kind::null:
    case Json::Kind::flag: *this = own(api().new_flag(value.flag() ? 1 : 0)); break;
    case Json::Kind::number:
      *this = own(value.is_integer() ? api().new_integer(value.integer()) : api().new_real(value.number()));
      break;
    case Json::Kind::text: *this = Object(std::string_view(value.text())); break;
    case Json::Kind::list:
      *this = own(api().new_list(0));
      for (const Json& item : value.items()) {
        if (api().append(pointer_, Object(item).pointer_) != 0) throw_pending();
      }
      break;
    case Json::Kind::object:
      *this = own(api().new_dict());
      for (const Json& field : value.fields()) {
        const Object key{std::string_view(field.key())};
        if (api().set_in_dict(pointer_, key.pointer_, Object(field).pointer_) != 0) throw_pending();
      }
  }
}

Object::Object(std::size_t index) : Object(own(api().new_integer(static_cast<long long>(index)))) {}
// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too.
Object::Object(std::string_view text) : Object(own(api().new_text(text.data(), std::ssize(text)))) {}
Object::Object(const Object& other) : pointer_(other.pointer_) { api().add_reference(pointer_); }

// NOLINTNEXTLINE(bugprone-exception-escape): only the first call of `api` can throw.
Object::~Object() {
  if (pointer_ != nullptr) api().drop_reference(pointer_);
}

Object Object::own(void* pointer) {
  if (pointer == nullptr) throw_pending();
  Object object;
  object.pointer_ = pointer;
  return object;
}

void Object::throw_pending() {
  Object type;
  Object error;
  Object traceback;
  api().fetch_error(&type.pointer_, &error.pointer_, &traceback.pointer_);
  api().normalise_error(&type.pointer_, &error.pointer_, &traceback.pointer_);
  if (traceback) api().set_traceback(error.pointer_, traceback.pointer_);

  static thread_local bool is_explaining = false;
  if (std::exchange(is_explaining, true)) {
    is_explaining = false;
    fail(ErrorKind::runtime, "Python raised an exception, and then failed to describe it");
  }
  const Object explanation = start_module()["explain"]({error});
  is_explaining = false;
  const std::string_view text = explanation.bytes();
  const auto kinds = value_names(ErrorKind{});
  const auto* kind = std::ranges::find(kinds, text.substr(0, text.find('\n')));
  throw Error(kind == kinds.end() ? ErrorKind::runtime : static_cast<ErrorKind>(kind - kinds.begin()),
              std::string(text.substr(text.find('\n') + 1)));
}

const Object& Object::start_module() {
  // The module is never released, since that would need the lock as the process ends.
  static const Object& module = *new Object([] {
    constexpr std::string_view name = "inferometer_start";
    const BuiltInModule& source = *std::ranges::find(built_in_modules(), name, &BuiltInModule::name);
    Object code;
    Object started;
    code.pointer_ = api().compile(source.source, "<inferometer>/inferometer_start", file_input);
    if (code) started.pointer_ = api().run_as_module(source.name, code.pointer_);
    if (!started) {
      api().clear_error();
      fail(ErrorKind::unavailable, "this Python cannot import its own standard library");
    }
    return started;
  }());
  return module;
}

Object Object::import(const char* module) {
  [[maybe_unused]] static const bool has_started = [] {
    Json sources(Json::Kind::object);
    for (const BuiltInModule& each : built_in_modules()) sources.add(each.name, Json(each.source));
    start_module()["start"]({Object(sources)});
    return true;
  }();
  return own(api().import(module));
}

// A view needs an address even if it is empty.
Object Object::view_of(Bytes memory) {
  return own(api().new_view(memory.empty() ? "" : as_text(memory).data(), std::ssize(memory), readable));
}

Object Object::writable_view_of(std::span<std::byte> memory) {
  return own(api().new_view(memory.data(), std::ssize(memory), writable));
}

Object Object::operator[](const char* attribute) const { return own(api().attribute(pointer_, attribute)); }

Object Object::operator()() const { return own(api().call_plain(pointer_)); }

Object Object::operator()(std::initializer_list<Object> arguments) const {
  const Object tuple = own(api().new_tuple(std::ssize(arguments)));
  Size position = 0;
  for (const Object& argument : arguments) {
    api().add_reference(argument.pointer_);  // the tuple takes a reference over
    api().set_in_tuple(tuple.pointer_, position++, argument.pointer_);
  }
  return own(api().call(pointer_, tuple.pointer_));
}

bool Object::is_true() const {
  const int truth = api().is_true(pointer_);
  if (truth < 0) throw_pending();
  return truth != 0;
}

std::string_view Object::bytes() const {
  char* data = nullptr;
  Size size = 0;
  if (api().read_bytes(pointer_, &data, &size) != 0) throw_pending();
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace inferometer::python
