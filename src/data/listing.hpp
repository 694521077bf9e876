#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/arguments.hpp"
#include "data/formats/formats.hpp"

namespace inferometer {

/// What a file or folder holds: one set of arrays, or a named set for each case. Only the names are kept in memory.
struct Listing {
  std::vector<std::string> case_names;  ///< Empty if there is one set.
  std::function<std::vector<Member>(std::size_t index)> members;
  bool is_test_data = false;         ///< ONNX's input_N.pb and output_N.pb, which serve for both sides.
  std::vector<std::string> classes;  ///< The subfolders, if each file below them is a case.
};

/// `cases` is how many there are, if that is known. It tells a folder with a file for each case from one with a file
/// for each tensor. The file `skipped` is left out of a folder.
Listing list_data(const FileArgument& argument, Side side, std::optional<std::size_t> cases,
                  const fs::path& skipped = {});

/// Each file in or below a subfolder is a case, named by its path from the argument's folder.
Listing list_class_folders(const FileArgument& argument, Side side);

/// The `test_data_set_*` folders in this one, if there are any.
std::optional<Listing> list_test_data(const fs::path& folder, Side side);

/// Each prompt is a case, unless there is only one that has no name.
Listing list_prompts(std::shared_ptr<const std::vector<Prompt>> prompts);

Listing list_embedded(std::shared_ptr<const std::vector<EmbeddedCase>> cases, Side side);

}  // namespace inferometer
