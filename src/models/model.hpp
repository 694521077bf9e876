#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/feed.hpp"
#include "core/files.hpp"
#include "inferometer/error.hpp"
#include "inferometer/subject.hpp"

namespace inferometer {

/// A model's other files, by role.
using Parts = std::map<std::string, fs::path>;

struct ModelFile {
  std::string role;  ///< "model" for the main file
  fs::path path;
};

/// A signature, method or function. Every tensor has a name that is unique among the inputs, or the outputs.
struct Entry {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  ValueHints hints;
  /// The inputs whose values decide how much work is done, each with the operator that they steer: "an If".
  std::map<std::string, std::string> steering;
  /// The outputs that half-precision weights or arithmetic lead to, whatever their own type.
  std::map<std::string, Precision> precisions;
};

/// What a model's files say, read without running any of its code.
struct Model {
  std::string format;
  std::vector<ModelFile> files;
  std::vector<Entry> entries;  ///< The default one first. Empty if only the runtime can tell.
  std::vector<EmbeddedCase> cases;
  std::vector<Notice> notices;
  /// A branch or the like, in a format in which we do not follow values. Any input may steer it.
  std::string untraced_choice;

  bool has_file(std::string_view role) const;
  /// The first file with this role, which the format guarantees.
  const fs::path& file(std::string_view role = "model") const;
  /// The named or default entry; null if `entries` is empty; a usage error if there is no such entry.
  const Entry* entry(std::string_view name) const;
};

/// Recognises the format by content, finds the other files and validates them. Any fault is an Error.
Model read_model(const fs::path& path, const Parts& parts = {});

}  // namespace inferometer
