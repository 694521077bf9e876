#pragma once

#include "runtime/runtime.hpp"

namespace inferometer {

/// Takes what --runtime does. A usage error, with the known names, if there is none of this name.
const Runtime& find_runtime(std::string_view text);

/// The VERSION of a --runtime that is NAME==VERSION; empty for any other.
std::string release_in(std::string_view text);

/// The names of the runtimes that read a format, the default first.
std::vector<std::string> runtimes_for(std::string_view format);

/// The first that reads the model's format, unless another stands in for it.
const Runtime& default_runtime(const Model& model, std::string_view entry_name);

/// The names of all that read the model's format, its default first.
std::vector<std::string> runtimes_by_preference(const Model& model, std::string_view entry_name);

/// "a whole number from 1 to 1024".
std::string describe(const NumberRange& range);

struct Resolved {
  const Runtime* runtime;
  Request request;
};

/// Reads and validates the model, picks the runtime and its library, and checks every setting against what the
/// runtime declares. Loads nothing.
Resolved resolve(const Subject& subject);

/// Whether any runtime has an --option of this name.
bool is_runtime_option(std::string_view name);
/// The option of any runtime that takes this value for the path of a file to read; null if there is none.
const OptionSpec* find_path_option(std::string_view name, const std::string& value);

}  // namespace inferometer
