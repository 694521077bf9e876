#pragma once

#include <span>

#include "inferometer/records/compare.hpp"

namespace inferometer {

/// The entries of a comparison, along one size that varies among them.
struct Sweep {
  struct Stop {
    std::int64_t size = 0;
    const CompareEntry* entry = nullptr;
  };

  /// One model with one choice of settings, from its smallest size to its largest.
  struct Line {
    std::string label;
    std::vector<Stop> stops;
  };

  std::string key;  ///< Such as "sequence_length".
  std::vector<Line> lines;
};

/// A subject's label without its "@KEY=VALUE" for this key.
std::string label_without(const std::string& label, const std::string& key);

/// One for each size that varies. The lines of each then hold the other sizes still. They point into the entries.
std::vector<Sweep> find_sweeps(std::span<const CompareEntry> entries);

}  // namespace inferometer
