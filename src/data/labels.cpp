#include "data/labels.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/errors.hpp"
#include "data/convert.hpp"
#include "data/file_names.hpp"
#include "data/formats/formats.hpp"
#include "data/label_list.hpp"
#include "data/table_shapes.hpp"

namespace inferometer {
namespace {

using Names = Labels::Names;

LabelOfCase looked_up_in(std::vector<std::int64_t> labels) {
  return [all = std::make_shared<const std::vector<std::int64_t>>(std::move(labels))](std::size_t index) {
    return (*all)[index];
  };
}

LabelOfCase shifted(LabelOfCase label, std::int64_t offset) {
  // The limit leaves room for any offset, and lies far beyond any model's classes.
  static constexpr std::int64_t largest = INT64_MAX / 2;
  return [label = std::move(label), offset](std::size_t index) {
    return std::clamp(label(index), -largest, largest) + offset;
  };
}

Array open_label_array(const fs::path& path, std::size_t cases) {
  static const TensorInfo classes{.name = "labels", .dtype = DType::int64, .shape = {open_size}};
  const std::vector<Member> members = open_data_file(path, {&classes, 1});
  const auto member =
      members.size() == 1 ? members.begin() : std::ranges::find_if(members, is_labels_name, &Member::name);
  if (member == members.end()) {
    fail(ErrorKind::file, "{}: expected one array, or one named 'labels', found: {}", path.string(),
         printable(join(names_of(members))));
  }
  return with_first_row_settled(member->open(), [&](const Array& table) { return table.size() == cases; });
}

LabelOfCase read_by_position(const fs::path& path, std::size_t cases) {
  const Array array = open_label_array(path, cases);
  const std::size_t bytes = array.form == Array::Form::raw ? array.size() / cases : 0;
  const std::int64_t each = bytes == 4 || bytes == 8 ? static_cast<std::int64_t>(bytes) : 1;
  const bool is_grid = array.form == Array::Form::table && std::ranges::count(array.shape, 1) == 0;
  if (array.size() != cases * each || is_grid) {
    fail(ErrorKind::file, "{}: expected one class number for each of {}, found {}{}", array.origin,
         count_of(cases, "case"), describe(array),
         is_grid      ? ". Keep only the column of labels, unless the other one names the cases' files"
         : cases == 1 ? ". For many inferences, give their data with --cases"
                      : "");
  }
  return [array, each](std::size_t index) {
    return with_context(format("{}, the label of case {}", array.origin, index), [&] {
      Tensor tensor = array.piece(index, {each}).read();
      if (each > 1) tensor.reset(each == 4 ? DType::int32 : DType::int64, Shape{1});
      return convert_exactly(std::move(tensor), DType::int64).values<std::int64_t>()[0];
    });
  };
}

/// Where each name stands in the order of Python's `sorted()`, which is that of the bytes of UTF-8.
std::vector<std::int64_t> sorted_places(const Names& names) {
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) -> const std::string& { return names[index]; });
  std::vector<std::int64_t> places(names.size());
  for (std::size_t place = 0; place < order.size(); ++place) places[order[place]] = static_cast<std::int64_t>(place);
  return places;
}

LabelOfCase by_folder(const Names& case_names, const std::map<std::string, std::int64_t>& numbers) {
  std::vector<std::int64_t> labels;
  labels.reserve(case_names.size());
  for (const std::string& name : case_names) labels.push_back(numbers.at(name.substr(0, name.find('/'))));
  return looked_up_in(std::move(labels));
}

std::map<std::string, std::int64_t> numbered(const Names& classes) {
  std::map<std::string, std::int64_t> numbers;
  for (const std::string& name : classes) numbers.emplace(name, std::ssize(numbers));
  return numbers;
}

}  // namespace

Labels::Labels(LabelOfCase written, std::vector<OtherReading> other_orders, std::int64_t offset)
    : written_(std::move(written)), other_orders_(std::move(other_orders)), offset_(offset) {
  at(0);
}

Labels Labels::from_file(const fs::path& path, std::size_t cases, const Names& case_names, std::int64_t offset) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    fail(ErrorKind::file, "--labels: expected a file, or the word 'folders' for class folders; there is no file {}",
         path.string());
  }
  if (!case_names.empty() && is_text_file(path)) {
    auto list =
        with_context(path.string(), [&] { return read_label_list(as_text(MappedFile(path).bytes()), case_names); });
    if (list) {
      // The names may be a data frame's index, which only happens to match.
      OtherReading in_order{looked_up_in(std::move(list->in_written_order)),
                            "if the rows are taken in their order, and not by their names",
                            "Remove the column of names"};
      return {looked_up_in(std::move(list->by_case)), {std::move(in_order)}, offset};
    }
  }
  const LabelOfCase written = read_by_position(path, cases);
  if (std::ranges::is_sorted(case_names)) return {written, {}, offset};
  const std::size_t apart = std::ranges::is_sorted_until(case_names) - case_names.begin();
  OtherReading sorted{.label = [written, place = looked_up_in(sorted_places(case_names))](
                                   std::size_t index) { return written(place(index)); },
                      .condition = format("if the labels are in the order of sorted(), which has '{}' before '{}'",
                                          case_names[apart], case_names[apart - 1]),
                      .remedy = "Give a list of file,label, which is paired by name"};
  return {written, {std::move(sorted)}, offset};
}

Labels Labels::from_folders(Names classes, const Names& case_names, std::int64_t offset) {
  const std::string remedy =
      "Give a list of file,label, or name the folders so that sorted() has them in the model's order";
  std::ranges::sort(classes, natural_less);
  std::vector<OtherReading> others{
      {by_folder(case_names, numbered(classes)), "if the folders are in natural order, with 2 before 10", remedy}};
  std::map<std::string, std::int64_t> spelt;
  for (const std::string& name : classes) {
    if (const auto number = parse_number<std::int32_t>(name)) spelt.emplace(name, *number);
  }
  if (spelt.size() == classes.size()) {
    others.push_back({by_folder(case_names, spelt), "if each folder's name is its class number",
                      "Give a list of file,label, or name the folders with equally many digits and add an empty one "
                      "for each missing class"});
  }
  std::ranges::sort(classes);
  Labels labels(by_folder(case_names, numbered(classes)), std::move(others), offset);
  labels.are_folders_ = true;
  return labels;
}

std::int64_t Labels::at(std::size_t index) const {
  const std::int64_t label = shifted(written_, offset_)(index);
  if (label >= 0) return label;
  fail(ErrorKind::file, "--labels: the label of case {}: expected a class number from 0, found {}{}", index, label,
       offset_ == 0 ? "" : format(" with --label-offset {}", offset_));
}

LabelAudit Labels::audit() const {
  std::vector<OtherReading> others;
  others.reserve(3 * other_orders_.size() + 2);
  for (const OtherReading& order : other_orders_)
    others.push_back({shifted(order.label, offset_), order.condition, order.remedy});
  for (const std::int64_t step : {1, -1}) {
    const std::string condition = step > 0 ? "if each label is 1 more, as for a model with a background class"
                                           : "if each label is 1 less, as for labels that count from 1";
    const std::int64_t offset = offset_ + step;
    const std::string remedy = offset == 0 ? "Leave --label-offset out" : format("Give --label-offset {}", offset);
    others.push_back({shifted(written_, offset), condition, remedy});
    for (const OtherReading& order : other_orders_) {
      others.push_back({shifted(order.label, offset), format("{}, and {}", order.condition, condition),
                        format("{}. {}", order.remedy, remedy)});
    }
  }
  return {shifted(written_, offset_), std::move(others), are_folders_};
}

bool is_labels_name(std::string_view name) { return name == "labels" || name == "label"; }

}  // namespace inferometer
