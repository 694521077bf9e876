#include "adapters/python/driver_runtime.hpp"

#include <mutex>

#include "adapters/python/messages.hpp"
#include "adapters/python/session.hpp"
#include "core/errors.hpp"
#include "models/python_source.hpp"

namespace inferometer {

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

python::Object DriverRuntime::import_driver(const fs::path& library, const Environment& variables) const {
  using python::Object;
  const Json packages(fs::is_directory(library) ? fs::absolute(library).string() : "");
  Object::import("inferometer_start")["use"]({Object(packages), Object(python::write_pairs(variables))});
  return Object::import("inferometer_host")["find_driver"]({Object(Json(module_)), Object(Json(class_name_))});
}

LibraryFacts DriverRuntime::probe(const fs::path& library) const {
  const python::Lock lock;
  const python::Object driver = import_driver(library, environment({}));
  const Json facts = python::Object::import("inferometer_host")["probe"]({driver}).json();
  return {facts["version"].text(), python::read_strings(facts["devices"])};
}

std::unique_ptr<RuntimeSession> DriverRuntime::open(const Request& request, LoadLog& log) const {
  if (request.instruments.profile) {
    fail(ErrorKind::unavailable, "{} runs in Python, and has no profiler here. Profile the model on another runtime",
         spec_.name);
  }
  const python::Lock lock;
  const python::Object driver =
      log.time("library", [&] { return import_driver(request.library, environment(request)); });
  return python::open_session(driver, request, log);
}

const Runtime& user_driver(const std::string& reference) {
  static std::mutex mutex;
  static std::map<std::string, DriverRuntime> drivers;
  const std::scoped_lock lock(mutex);
  const PythonName named = *split_python_name(reference);
  const RuntimeSpec spec{.name = reference, .pools_threads = true, .takes_any_part = true, .checks_itself = true};
  return drivers.try_emplace(reference, spec, named.file, named.name).first->second;
}

const Runtime& python_runtime() {
  static const DriverRuntime runtime({.name = "python",
                                      .formats = {"python"},
                                      .devices = {{"cpu", true}, {"cuda", true}},
                                      .precisions = {Precision::f32},
                                      .pools_threads = true,
                                      .takes_any_part = true},
                                     "inferometer_function", "Function");
  return runtime;
}

}  // namespace inferometer
