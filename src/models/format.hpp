#pragma once

#include <span>
#include <string_view>

#include "models/model.hpp"

namespace inferometer {

/// What the user pointed at.
struct ModelSource {
  fs::path path;
  Bytes bytes;  ///< The whole file, never empty; empty if `path` is a folder.
  const Parts& parts;
  const MappedFile* file = nullptr;  ///< That of `bytes`.
};

struct Format {
  std::string_view name;
  /// A quick look at the content. It should accept a file that is cut short, so that `read` can say so.
  bool (*recognise)(const ModelSource& source);
  /// Validates and describes. The caller fills in `format`, puts the path before error messages, and makes the path
  /// the only file if the reader lists none. A part that `files` does not list is refused, unless a runtime takes it.
  Model (*read)(const ModelSource& source);
  /// The caller copies these two to the Model.
  bool keeps_order = false;
  bool channels_last = false;
  bool holds_decoders = false;  ///< The caller looks for a language model in its one entry.
};

/// In the order in which they are tried.
std::span<const Format* const> all_formats();

/// Whether `magic` stands at `offset`.
inline bool has_magic(Bytes bytes, std::size_t offset, std::string_view magic) {
  return bytes.size() >= offset && as_text(bytes).substr(offset).starts_with(magic);
}

}  // namespace inferometer
