#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/feed.hpp"
#include "core/files.hpp"
#include "inferometer/error.hpp"
#include "inferometer/subject.hpp"
#include "models/language.hpp"

namespace inferometer {

/// A model's other files, by role.
using Parts = std::map<std::string, fs::path>;

struct ModelFile {
  std::string role;  ///< "model" for the main file
  fs::path path;
};

/// Bytes in one of the buffers whose layout a model's file plans.
struct PlannedRange {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A signature, method or function. Every tensor has a name that is unique among the inputs, or the outputs.
struct Entry {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  /// Outputs whose type only the runtime can infer, which `outputs` leaves out, by their position among all.
  std::map<std::size_t, std::string> untyped_outputs;
  ValueHints hints;
  SizeHints sizes;
  /// The inputs whose values decide how much work is done, each with the operator that they steer: "an If".
  std::map<std::string, std::string> steering;
  /// The inputs whose values decide the size of some tensor, as a speech model's phonemes do that of its sound.
  std::set<std::string> sizing;
  /// Whether a run leaves something behind that the next one reads.
  bool keeps_state = false;
  bool state_grows = false;                ///< As a cache does.
  std::vector<PlannedRange> state_memory;  ///< Where that lies, in a format that plans its memory.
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
  bool keeps_order = false;               ///< Its outputs are in the order in which the exported network returns them.
  bool channels_last = false;             ///< Its converters turn pictures to NHWC.
  std::optional<LanguageModel> language;  ///< If it can generate tokens.

  bool has_file(std::string_view role) const;
  /// The first file with this role, which the format guarantees.
  const fs::path& file(std::string_view role = "model") const;
  /// The named or default entry; null if `entries` is empty; a usage error if there is no such entry.
  const Entry* entry(std::string_view name) const;
};

/// Recognises the format by content, finds the other files and validates them. Any fault is an Error.
Model read_model(const fs::path& path, const Parts& parts = {});

/// The same for a subject's model. For a driver of the user's own, that file is among the model's, and the model may be
/// of any format.
Model read_model(const Subject& subject);

/// Whether this is a valid model, or a file by which one can be named.
bool is_model_file(const fs::path& path);

}  // namespace inferometer
