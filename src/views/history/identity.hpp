#pragma once

#include "inferometer/result.hpp"

// Results from different days are of one subject only if they did the same work on the same machine.

namespace inferometer {

/// A tag of this key stands for the machine's name, which changes with each job on a CI service.
inline constexpr std::string_view host_tag = "host";

/// "git:face.onnx" for "git:main:face.onnx".
std::string without_reference(const std::string& label);
/// "face.onnx on onnxruntime". It is the same for every commit that git:REF:PATH names.
std::string short_identity(const Row& row);
/// That, with the shapes and all the settings that bear on the figures. It does not depend on any other row.
std::string identity_of(const Row& row);
/// "board (Cortex-A76)"
std::string host_of(const Row& row);

/// The text with each whole id of a commit cut to its start, as git shows it.
std::string with_short_commits(std::string text);

/// One figure of a row.
struct Measure {
  std::string name;  ///< "peak memory"
  Unit unit = Unit::ms;
  double value = 0;
  std::optional<Interval> interval;
  bool is_cost = true;  ///< Less is better.
};

/// The main one comes first. There are none for a row that was not measured in full.
std::vector<Measure> measures_of(const Row& row);

}  // namespace inferometer
