#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "data/label_audit.hpp"

namespace inferometer {

/// The class of each case, with `offset` added.
class Labels {
 public:
  using Names = std::vector<std::string>;

  /// A list of files and labels, or else one label for each case in order. `case_names` is empty if they have none.
  static Labels from_file(const fs::path& path, std::size_t cases, const Names& case_names, std::int64_t offset);
  /// The classes count from 0 in the order of Python's `sorted()`. Each case's name starts with its class and a slash.
  static Labels from_folders(Names classes, const Names& case_names, std::int64_t offset);

  std::int64_t at(std::size_t index) const;
  LabelAudit audit() const;

 private:
  Labels(LabelOfCase written, std::vector<OtherReading> other_orders, std::int64_t offset);

  LabelOfCase written_;
  std::vector<OtherReading> other_orders_;  ///< Without the offset.
  std::int64_t offset_;
  bool are_folders_ = false;
};

/// Whether an array of this name holds labels, in a file that holds other arrays too.
bool is_labels_name(std::string_view name);

}  // namespace inferometer
