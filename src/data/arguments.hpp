#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/cases.hpp"
#include "data/generate.hpp"

// The data options, read against the model's names.

namespace inferometer {

/// A model's inputs or its outputs.
struct Side {
  std::span<const TensorInfo> tensors;
  std::string_view role;  ///< "input" or "output"
};

/// [NAME=]PATH
struct FileArgument {
  fs::path path;
  std::optional<std::size_t> named;
  /// The tensor that the file is for if nothing names one: as many files as there are tensors left go in order.
  std::optional<std::size_t> by_order;
};

std::vector<FileArgument> parse_file_arguments(std::span<const std::string> arguments, Side side);

/// The inputs with the sizes of --dim and --shape put in.
std::vector<TensorInfo> with_given_sizes(const DataTarget& model, const DataSettings& settings);

struct Ranges {
  std::vector<std::optional<Range>> named;  ///< One for each input.
  std::optional<Range> others;
};

Ranges parse_ranges(std::span<const std::string> arguments, std::span<const TensorInfo> inputs);

}  // namespace inferometer
