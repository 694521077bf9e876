#pragma once

#include <span>

#include "core/files.hpp"
#include "views/view.hpp"

namespace inferometer {

/// One result or many, ready to be drawn or written as CSV.
struct Presentation {
  View view;
  std::vector<Row> rows;
  std::optional<Result> only;  ///< Set if there is one result, whose CSV may have more detail than its row.
};

/// A suite's result brings those of its jobs. `file` is where the result was read, if anywhere.
Presentation present(const Result& result, const fs::path& file = {});

/// Each path is a result's file, a suite's folder, or a folder of either. `over` is as for --over.
Presentation present_saved(std::span<const std::string> paths, const std::string& over);

/// Whether the file holds a result that `report` cannot make again.
bool is_saved_result(const fs::path& file);

/// The view of several results. For each row, `parts` has the index of its result among the view's parts.
View overview_of(std::span<const Row> rows, std::span<const std::optional<std::size_t>> parts, const std::string& over);

}  // namespace inferometer
