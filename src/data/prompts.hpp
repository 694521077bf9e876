#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

struct Prompt {
  std::string name;    ///< Of its case.
  std::string origin;  ///< The file, and what was done to it.
  std::vector<std::int64_t> tokens;
  std::optional<std::string> text;  ///< If the file holds text, which is yet to be turned into tokens.
};

/// The prompts of a file, or of each file in a folder: token ids in any data format, with a prompt in each row, or
/// text.
std::vector<Prompt> read_prompts(const fs::path& path);

}  // namespace inferometer
