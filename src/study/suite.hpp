#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "inferometer/subject.hpp"

// What a suite must know of runtimes to tell whether a finished job still stands.

namespace inferometer {

/// A usage error unless the name is empty or a runtime's.
void check_runtime_name(std::string_view name);

std::vector<std::string> all_runtime_names();

/// Whether the model or the driver is the user's own Python.
bool names_own_python(const Subject& subject);

/// Reads each model once, and looks for each library once.
class RuntimeFinder {
 public:
  /// Those that can run the subject: the one that it names, with any ==VERSION, or else its format's, the default
  /// first. None if the model cannot be read.
  std::vector<std::string> able_to_run(const Subject& subject);
  /// The library that would be loaded on this machine; empty if it is not there. `given` is as for --library.
  const fs::path& library(const std::string& runtime, const fs::path& given, const Device& device = {});

 private:
  std::map<fs::path, std::vector<std::string>> able_;
  std::map<std::tuple<std::string, fs::path, std::string>, fs::path> libraries_;
};

}  // namespace inferometer
