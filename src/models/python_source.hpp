#pragma once

#include <optional>

#include "models/model.hpp"

namespace inferometer {

/// FILE.py:NAME
struct PythonName {
  fs::path file;
  std::string name;
};

/// Nothing if the text has another form.
std::optional<PythonName> split_python_name(std::string_view text);

/// The subject with the NAME of a model FILE.py:NAME as its entry. Any other subject is unchanged.
Subject with_python_name_as_entry(Subject subject);

bool is_python_source(const Model& model);

}  // namespace inferometer
