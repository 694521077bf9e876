#include "data/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/batch.hpp"
#include "data/formats/text_scanner.hpp"

namespace inferometer {
namespace {

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Names and paths may both hold '=', so the cut is where the model has the name and the file exists.
FileArgument split_file_argument(const std::string& text, Side side) {
  if (exists(text)) return {text};
  std::optional<FileArgument> known_name;
  std::optional<std::string> unknown_name;
  for (std::size_t cut = text.find('='); cut != std::string::npos; cut = text.find('=', cut + 1)) {
    const std::string path = text.substr(cut + 1);
    if (const auto position = find_tensor(side.tensors, text.substr(0, cut))) {
      known_name = {path, position};
      if (exists(path)) return *known_name;
    } else if (exists(path)) {
      unknown_name = text.substr(0, cut);
    }
  }
  if (unknown_name) require_tensor(side.tensors, *unknown_name, side.role);
  return known_name.value_or(FileArgument{text});
}

/// For values that hold no '='.
std::pair<std::optional<std::size_t>, std::string> split_value(const std::string& text,
                                                               std::span<const TensorInfo> inputs) {
  const std::size_t cut = text.rfind('=');
  if (cut == std::string::npos) return {std::nullopt, text};
  return {require_tensor(inputs, text.substr(0, cut), "input"), text.substr(cut + 1)};
}

void apply_dim(std::vector<TensorInfo>& inputs, const std::string& name, std::int64_t size) {
  if (size < 0) fail(ErrorKind::usage, "--dim {}={}: a size cannot be negative", name, size);
  std::vector<std::string> known;
  for (TensorInfo& input : inputs) {
    for (std::size_t axis = 0; axis < input.dim_names.size(); ++axis) {
      const std::string& own = input.dim_names[axis];
      if (own.empty()) continue;
      if (own == name) input.shape[axis] = size;
      if (std::ranges::find(known, own) == known.end()) known.push_back(own);
    }
  }
  if (known.empty()) fail(ErrorKind::usage, "--dim {}: the model's inputs have no named dimensions. Use --shape", name);
  if (std::ranges::find(known, name) == known.end()) {
    fail(ErrorKind::usage, "the model's inputs have no dimension '{}'. Their named dimensions are: {}.{}", name,
         join(known), did_you_mean(name, known));
  }
}

void apply_batch(std::vector<TensorInfo>& inputs, std::span<const BatchAxis> axes, std::int64_t size) {
  if (axes.empty()) {
    std::vector<std::string> declared;
    declared.reserve(inputs.size());
    for (const TensorInfo& input : inputs) declared.push_back(format("{} {}", input.name, describe(input)));
    fail(ErrorKind::usage,
         "--dim {}: the model's inputs have no dimension of that name, and no open batch: {}. Name one of their "
         "dimensions, use --shape, or export the model with an open batch",
         batch_dim, join(declared));
  }
  for (const auto& [position, axis] : axes) {
    const std::int64_t given = std::exchange(inputs[position].shape[axis], size);
    if (given == open_size || given == size) continue;
    fail(ErrorKind::usage, "{}={} contradicts the batch of {} that is given for '{}'", batch_dim, size, given,
         inputs[position].name);
  }
}

void apply_shape(TensorInfo& input, const Shape& shape, const std::map<std::string, std::int64_t>& dims) {
  if (input.rank_known && shape.size() != input.shape.size()) {
    fail(ErrorKind::usage, "input '{}' is {}: expected {}, found {}", input.name, describe(input),
         count_of(input.shape.size(), "size"), shape.size());
  }
  for (std::size_t axis = 0; axis < input.dim_names.size(); ++axis) {
    const auto dim = dims.find(input.dim_names[axis]);
    if (dim != dims.end() && dim->second != shape[axis]) {
      fail(ErrorKind::usage, "this contradicts --dim {}={}", dim->first, dim->second);
    }
  }
  input.shape = shape;
  input.rank_known = true;
}

Range parse_range(const std::string& text) {
  const std::vector<std::string> ends = split(replaced(text, "..", ":"), ':');  // as results show a range
  const bool well_formed = ends.size() == 2 && text.find(',') == std::string::npos;
  const auto low = parse_written_number(ends.front());
  const auto high = parse_written_number(ends.back());
  if (!well_formed || !low || !high || !std::isfinite(high->value - low->value)) {
    fail(ErrorKind::usage, "expected two finite numbers as LO:HI, such as -1:1, found '{}'", text);
  }
  Range range{low->value, high->value};
  if (low->whole && high->whole) range.whole = {*low->whole, *high->whole};
  if (range.whole ? range.whole->first > range.whole->second : range.low > range.high) {
    fail(ErrorKind::usage, "the low end is above the high end");
  }
  return range;
}

}  // namespace

std::vector<FileArgument> parse_file_arguments(std::span<const std::string> arguments, Side side) {
  std::vector<FileArgument> files;
  for (const std::string& argument : arguments) files.push_back(split_file_argument(argument, side));
  std::vector<std::size_t> left;
  for (std::size_t position = 0; position < side.tensors.size(); ++position) {
    if (std::ranges::find(files, std::optional(position), &FileArgument::named) == files.end())
      left.push_back(position);
  }
  if (std::ranges::count(files, std::optional<std::size_t>(), &FileArgument::named) != std::ssize(left)) return files;
  auto next = left.begin();
  for (FileArgument& file : files) {
    if (!file.named) file.by_order = *next++;
  }
  return files;
}

std::vector<TensorInfo> with_given_sizes(const DataTarget& model, const DataSettings& settings) {
  std::vector<TensorInfo> inputs = model.inputs;
  const auto names_batch = [](const TensorInfo& input) { return std::ranges::count(input.dim_names, batch_dim) != 0; };
  const bool has_name = std::ranges::any_of(inputs, names_batch);
  std::optional<std::int64_t> batch;
  for (const auto& [name, size] : settings.dims) {
    if (name == batch_dim && !has_name && size >= 0) {
      batch = size;
    } else {
      apply_dim(inputs, name, size);
    }
  }
  std::vector<bool> given(inputs.size());
  for (std::size_t i = 0; i < settings.shapes.size(); ++i) {
    with_context(format("--shape {}", settings.shapes[i]), [&] {
      const auto [named, text] = split_value(settings.shapes[i], inputs);
      if (!named && settings.shapes.size() != inputs.size() && inputs.size() != 1) {
        fail(ErrorKind::usage, "say which input it is for, as NAME={}. The inputs are: {}", text,
             join(names_of(inputs)));
      }
      const std::size_t position = named.value_or(inputs.size() == 1 ? 0 : i);
      if (given[position]) fail(ErrorKind::usage, "input '{}' already has a --shape", inputs[position].name);
      given[position] = true;
      apply_shape(inputs[position], parse_shape(text), settings.dims);
    });
  }
  if (batch) apply_batch(inputs, open_batch_axes(model), *batch);
  return inputs;
}

Ranges parse_ranges(std::span<const std::string> arguments, std::span<const TensorInfo> inputs) {
  Ranges ranges{.named = std::vector<std::optional<Range>>(inputs.size())};
  for (const std::string& argument : arguments) {
    with_context(format("--range {}", argument), [&] {
      const auto [named, text] = split_value(argument, inputs);
      std::optional<Range>& range = named ? ranges.named[*named] : ranges.others;
      if (range) fail(ErrorKind::usage, "an earlier --range is for the same input. Give each its input, as NAME=LO:HI");
      range = parse_range(text);
    });
  }
  return ranges;
}

}  // namespace inferometer
