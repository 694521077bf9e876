#include "data/label_list.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "data/formats/text_scanner.hpp"

namespace inferometer {
namespace {

using Names = std::vector<std::string>;
using Row = std::vector<std::string_view>;

/// Finds a case by its path, by an end of its path, or by a longer path that ends in it, with or without an extension.
class CaseFinder {
 public:
  explicit CaseFinder(const Names& names) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      const std::string path = plain(names[index]);
      exact_.emplace(names[index], index);
      for (const std::string& spelling : {path, fs::path(path).replace_extension().string()}) {
        add(whole_, spelling, index);
        for (const std::string& end : shorter_ends(spelling)) add(ends_, end, index);
      }
    }
  }

  /// None, one, or two of the several that the name could mean.
  std::vector<std::size_t> find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return {found->second};
    const std::string path = plain(name);
    if (whole_.contains(path)) return whole_.at(path);
    if (ends_.contains(path)) return ends_.at(path);
    for (const std::string& end : shorter_ends(path)) {
      if (whole_.contains(end)) return whole_.at(end);
    }
    // A case that is a folder may be named by the file in it.
    const auto folder = whole_.find(fs::path(path).parent_path().filename());
    return folder == whole_.end() ? std::vector<std::size_t>() : folder->second;
  }

 private:
  using Index = std::map<std::string, std::vector<std::size_t>>;

  /// Lists made on Windows have backslashes, and need not keep the letter case.
  static std::string plain(std::string_view name) {
    return fs::path(lower_case(replaced(name, "\\", "/"))).lexically_normal();
  }

  /// The longest comes first.
  static Names shorter_ends(const std::string& path) {
    Names ends;
    for (std::size_t slash = path.find('/'); slash != std::string::npos && ends.size() < 64;
         slash = path.find('/', slash + 1)) {
      ends.push_back(path.substr(slash + 1));
    }
    return ends;
  }

  static void add(Index& index, const std::string& key, std::size_t which) {
    std::vector<std::size_t>& cases = index[key];
    if (cases.empty() || (cases.size() == 1 && cases[0] != which)) cases.push_back(which);
  }

  std::map<std::string, std::size_t> exact_;
  Index whole_;
  Index ends_;
};

/// Between blanks, the label is the last word, since a file's name may hold blanks too.
Row cells_of(std::string_view row, char separator) {
  Row cells;
  for (Fields fields(row, separator); const auto field = fields.next();) cells.push_back(*field);
  if (separator != ' ' || cells.size() < 3 || parse_written_number(cells[0])) return cells;
  const std::string_view last = cells[cells.size() - 2];
  return {{cells[0].begin(), last.end()}, cells.back()};
}

bool is_number(std::string_view cell) { return parse_written_number(cell).has_value(); }

struct Columns {
  char separator = ',';
  std::size_t name = 0;
  std::size_t label = 1;
};

/// By the header if it tells. Otherwise it is the last of two numbers, or the one number, unless that may be an id.
std::optional<std::size_t> label_column(const Row& header, const Row& row) {
  const auto headed = [&](std::string_view word) -> std::size_t {
    return std::ranges::find(header, word, lower_case) - header.begin();
  };
  for (const std::string_view word : {"label", "labels", "class_id", "class", "target"}) {
    if (headed(word) < header.size()) return headed(word);
  }
  const auto numbers = std::ranges::count_if(row, is_number);
  if (numbers == 2 && row.size() == 2) return 1;
  const std::size_t column = std::ranges::find_if(row, is_number) - row.begin();
  const bool may_be_id =
      (column == 0 && row.size() > 2) || (column < header.size() && (column == headed("id") || header[column].empty()));
  return numbers == 1 && !may_be_id ? std::optional(column) : std::nullopt;
}

/// Goes by the first row that names a case, since a title may hold a number too.
std::optional<Columns> find_columns(Lines lines, const CaseFinder& finder) {
  std::string_view above;
  std::optional<std::size_t> wordy_line;
  while (const auto line = lines.next_row()) {
    // A comma in a file's name separates nothing if a blank and the label follow it.
    for (const char separator : {separator_of(*line), ' '}) {
      const Row row = cells_of(*line, separator);
      const auto label = label_column(cells_of(above, separator), row);
      std::optional<std::size_t> name;
      for (std::size_t column = row.size(); column-- > 0;) {
        if (column == label || finder.find(replaced(row[column], "\"\"", "\"")).empty()) continue;
        if (!name || !is_number(row[column])) name = column;
      }
      if (name && label) return Columns{separator, *name, *label};
      if (name && row.size() > 1 && !wordy_line) wordy_line = lines.number();
    }
    if (std::ranges::none_of(cells_of(*line, separator_of(*line)), is_number)) above = *line;
  }
  if (!wordy_line) return std::nullopt;
  fail(ErrorKind::file,
       "line {}: expected a file's name and one class number. Write classes as numbers, and head their column 'label'",
       *wordy_line);
}

/// Enough to tell labels alone from a list, as headers come first.
struct LastRow {
  std::size_t width = 0;
  bool is_numbers = false;
  std::size_t rows_of_numbers = 0;
};

LastRow last_row_of(Lines lines) {
  LastRow last;
  while (const auto line = lines.next_row()) {
    const Row row = cells_of(trim(*line), separator_of(*line));
    last.width = row.size();
    last.is_numbers = std::ranges::all_of(row, is_number);
    last.rows_of_numbers += last.is_numbers ? 1 : 0;
  }
  return last;
}

std::int64_t parse_label(std::string_view cell, std::size_t line) {
  const auto number = parse_written_number(cell);
  if (!number || !(std::abs(number->value) < 1e15) || number->value != std::rint(number->value)) {
    fail(ErrorKind::file, "line {}: expected a class number, found '{}'", line, excerpt(cell));
  }
  return static_cast<std::int64_t>(number->value);
}

[[noreturn]] void refuse_missing(const Names& missing, std::size_t cases) {
  fail(ErrorKind::file, "expected a row of file,label for each case, found none for {} of {}: {}{}", missing.size(),
       cases, join(std::span(missing).first(std::min<std::size_t>(missing.size(), 10))),
       missing.size() > 10 ? ", ..." : "");
}

}  // namespace

std::optional<LabelList> read_label_list(std::string_view text, const Names& names) {
  const std::size_t cases = names.size();
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return std::nullopt;
  const LastRow last = last_row_of(Lines(text));
  if (last.width < 2 || (last.is_numbers && last.rows_of_numbers == 1)) return std::nullopt;
  const CaseFinder finder(names);
  const std::optional<Columns> columns = find_columns(Lines(text), finder);
  if (!columns && last.is_numbers) return std::nullopt;  // an index column, which the reader of tables skips
  if (!columns) refuse_missing(names, cases);

  std::vector<std::optional<std::int64_t>> found(cases);
  LabelList list;
  for (Lines lines(text); const auto line = lines.next_row();) {
    const Row row = cells_of(*line, columns->separator);
    const std::string name = columns->name < row.size() ? replaced(row[columns->name], "\"\"", "\"") : "";
    const std::vector<std::size_t> meant = finder.find(name);
    if (meant.empty()) continue;
    if (meant.size() > 1) {
      fail(ErrorKind::file, "line {}: '{}' could be {} or {}. Write each file's path from the folder of the cases",
           lines.number(), excerpt(name), names[meant[0]], names[meant[1]]);
    }
    const std::int64_t label = parse_label(columns->label < row.size() ? row[columns->label] : "", lines.number());
    list.in_written_order.push_back(label);
    const std::int64_t earlier = std::exchange(found[meant[0]], label).value_or(label);
    if (earlier != label) {
      fail(ErrorKind::file, "line {}: {} has the label {}, but {} in an earlier line", lines.number(), names[meant[0]],
           label, earlier);
    }
  }
  Names missing;
  for (std::size_t index = 0; index < cases; ++index) {
    if (!found[index]) missing.push_back(names[index]);
    list.by_case.push_back(found[index].value_or(0));
  }
  if (!missing.empty()) refuse_missing(missing, cases);
  return list;
}

}  // namespace inferometer
