#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>

namespace inferometer {

enum class Precision { f32, f16, bf16 };
constexpr auto value_names(Precision /*tag*/) { return std::array{"f32", "f16", "bf16"}; }

/// As a thread count: as many as the process's affinity and CPU quota allow.
inline constexpr int all_threads = 0;

/// A model, and how to run it. A setting that the runtime cannot honour is an error.
struct Subject {
  std::filesystem::path model;
  std::string runtime;                                 ///< NAME or NAME==VERSION. Empty: the format's default.
  std::filesystem::path library;                       ///< Empty: the installed build of the runtime.
  std::string entry;                                   ///< A signature, method or function. Empty: the default.
  std::map<std::string, std::filesystem::path> parts;  ///< The model's other files, by role.
  std::string device = "cpu";                          ///< A kind and an optional index, such as "cuda:1".
  int threads = 1;
  Precision precision = Precision::f32;
  std::filesystem::path cache;                 ///< A folder for compiled kernels and tuning choices.
  std::map<std::string, std::string> options;  ///< The runtime's own settings.
};

}  // namespace inferometer
