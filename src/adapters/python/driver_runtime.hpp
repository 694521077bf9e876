#pragma once

#include "adapters/python/api.hpp"
#include "runtime/runtime.hpp"

namespace inferometer {

/// A runtime whose sessions are a Driver class in Python. It opens only in a worker that is a Python process.
class DriverRuntime : public Runtime {
 public:
  /// `module` is the stem of a .py file under src/adapters, or the path of a user's file.
  DriverRuntime(RuntimeSpec spec, std::string module, std::string class_name);

  const RuntimeSpec& spec() const override { return spec_; }
  Environment environment(const Request& request) const override;
  LibraryFacts probe(const fs::path& library) const override;
  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override;

 private:
  python::Object import_driver(const fs::path& library, const Environment& variables) const;

  RuntimeSpec spec_;
  std::string module_;
  std::string class_name_;
};

/// The runtime for --runtime FILE.py:NAME.
const Runtime& user_driver(const std::string& reference);

}  // namespace inferometer
