#include "adapters/python/driver_runtime.hpp"

#include <mutex>

#include "adapters/python/messages.hpp"
#include "adapters/python/session.hpp"
#include "core/errors.hpp"
#include "models/python_source.hpp"

namespace inferometer {
namespace python {
namespace {

Object import_driver(const fs::path& library, const Environment& environment, std::string_view module,
                     std::string_view name, std::string_view file) {
  const std::string packages = fs::is_directory(library) ? fs::absolute(library) : "";
  Object::import("inferometer_start")["use"]({Object(std::string_view(packages)), Object(write_pairs(environment))});
  return Object::import("inferometer_host")["find_driver"]({Object(module), Object(name), Object(file)});
}

}  // namespace
}  // namespace python

DriverRuntime::DriverRuntime(RuntimeSpec spec, std::string module, std::string class_name)
    : spec_(std::move(spec)), module_(std::move(module)), class_name_(std::move(class_name)) {
  spec_.in_python = true;
}

Environment DriverRuntime::environment(const Request& request) const {
  // NumPy's BLAS starts a thread for each core as it loads, so these are set for every driver.
  Environment variables{{"ORT_DISABLE_TELEMETRY", "1"}};
  for (const char* pool : {"OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA"}) {
    variables[format("{}_NUM_THREADS", pool)] = std::to_string(request.threads);
  }
  return variables;
}

LibraryFacts DriverRuntime::probe(const fs::path& library) const {
  const python::Lock lock;
  const python::Object driver = python::import_driver(library, environment({}), module_, class_name_, "");
  const Json facts = python::Object::import("inferometer_host")["probe"]({driver}).json();
  return {facts["version"].text(), python::read_strings(facts["devices"])};
}

std::unique_ptr<RuntimeSession> DriverRuntime::open(const Request& request, LoadLog& log) const {
  if (request.instruments.profile) {
    fail(ErrorKind::unavailable, "{} runs in Python, and has no profiler here. Profile the model on another runtime",
         spec_.name);
  }
  const python::Lock lock;
  const python::Object driver = log.time("library", [&] {
    const std::string file = module_.empty() ? request.model.file("driver") : "";
    return python::import_driver(request.library, environment(request), module_, class_name_, file);
  });
  return python::open_session(driver, request, log);
}

const Runtime& user_driver(const std::string& reference) {
  static std::mutex mutex;
  static std::map<std::string, DriverRuntime> drivers;
  const std::scoped_lock lock(mutex);
  const RuntimeSpec spec{.name = reference, .pools_threads = true, .takes_any_part = true, .checks_itself = true};
  return drivers.try_emplace(reference, spec, "", split_python_name(reference)->name).first->second;
}

const Runtime& python_runtime() {
  static const DriverRuntime runtime({.name = "python",
                                      .formats = {"python"},
                                      .devices = {{"cpu", true}, {"cuda", false}},
                                      .precisions = {Precision::f32},
                                      .pools_threads = true,
                                      .takes_any_part = true},
                                     "inferometer_function", "Function");
  return runtime;
}

}  // namespace inferometer
