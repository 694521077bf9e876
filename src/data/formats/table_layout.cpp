#include "data/formats/table_layout.hpp"

#include <algorithm>
#include <array>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace {

/// Such as "5%", "$3", or a number in full-width digits or with a typeset minus. A date is no such thing.
bool is_dressed_number(std::string_view field) {
  std::string bare(field.substr(0, 64));
  for (const std::string_view mark : {"\u2212", "\u00a0", "\u20ac", "\u00a3", "\uff0e"})
    bare = replaced(bare, mark, "");
  for (char digit = 0; digit < 10; ++digit)
    bare = replaced(bare, std::string{'\xef', '\xbc', static_cast<char>('\x90' + digit)}, "0");
  std::erase_if(bare, [](char letter) { return std::string_view("$%()'").find(letter) != std::string_view::npos; });
  if (bare.ends_with('-')) bare.pop_back();
  return parse_number<double>(bare).has_value();
}

/// Whether it stands where a value should, and so is no column's name: what R, SQL, Python and spreadsheets write for a
/// missing value or a failed formula, or a number in a form that is not read.
bool marks_a_gap(std::string_view field) {
  constexpr std::array<std::string_view, 13> marks{"NA", "N/A", "n/a", "<NA>", "NULL", "null", "None",
                                                   "?",  ".",   "--",  "-",    "#N/A", "#NV"};
  return std::ranges::count(marks, field) != 0 || is_dressed_number(field) ||
         (field.starts_with('#') && (field.ends_with('!') || field.ends_with('?')));
}

struct Census {
  std::size_t numbers = 0;
  std::size_t gaps = 0;
  std::size_t words = 0;
};

Census census_of(Fields fields) {
  Census census;
  while (const auto field = fields.next()) {
    if (!field->empty())
      ++(parse_written_number(*field) ? census.numbers : marks_a_gap(*field) ? census.gaps : census.words);
  }
  return census;
}

bool is_all_words(std::string_view row) {
  const Census census = census_of(Fields(row, separator_of(row)));
  // pandas writes a missing value of a lone column as "".
  return census.numbers == 0 && (census.words > 0 || (census.gaps == 0 && row != "\"\""));
}

/// Whether the row is ",0,1,2": what pandas writes above an index and columns that have no names.
bool is_column_numbers(std::string_view row) {
  Fields fields(row, row.starts_with('\t') ? '\t' : separator_of(row));
  return fields.next() == "" && !row.starts_with("\t\t") && counts_from(fields, 0);
}

/// A title may hold a number. It starts with a word, and has a header below it, or rows by whose separator it has none.
bool is_title(std::string_view row, Lines below) {
  const char separator = separator_of(row);
  const std::string_view first = Fields(row, separator).next().value_or("");
  const auto next = below.next_row();
  if (!next || first.empty() || parse_written_number(first) || marks_a_gap(first)) return false;
  return is_all_words(*next) || census_of(Fields(row, separator_of(*next))).numbers == 0;
}

/// Rows that are all indented by a tab have no index column.
bool is_indented(std::string_view row) { return row.starts_with('\t'); }

std::size_t width_of(std::string_view row, char separator) {
  std::size_t width = 0;
  for (Fields fields(row, separator); fields.next();) ++width;
  return width;
}

/// R quotes a row's name and leaves its column out of the header. Between blanks, pandas indents the header instead.
bool starts_with_row_name(std::string_view header, std::string_view row, char separator) {
  if (row.starts_with('"')) return header.starts_with('"') && !row.ends_with('"');
  return separator == ' ' && header.starts_with(' ') && !row.starts_with(' ');
}

TableLayout skip_headers(std::string_view text) {
  TableLayout layout{Lines(text)};
  std::string_view header;
  std::string_view first;
  bool is_apart = false;
  for (Lines lines = layout.body; const auto row = lines.next_row(); layout.body = lines, ++layout.header_lines) {
    const bool heads_index =
        is_column_numbers(*row) && !(is_indented(*row) && is_indented(Lines(lines).next_row().value_or("\t")));
    if (!heads_index && !is_all_words(*row) && !is_title(*row, lines)) {
      first = *row;
      is_apart = lines.number() > layout.body.number() + 1;
      break;
    }
    header = *row;
  }
  layout.separator = separator_of(first);
  if (header.empty()) return layout;
  const char separator = layout.separator;
  const bool has_unnamed_column = separator != ' ' && Fields(header, separator).next() == "" && !is_indented(first);
  const std::size_t names = width_of(has_unnamed_column ? header : trim(header), separator);
  const std::size_t cells = width_of(trim(first), separator);
  const bool has_row_names = names + 1 == cells && starts_with_row_name(header, first, separator);
  layout.has_index = has_unnamed_column || has_row_names;
  // A title that stands apart names no columns, and nor do words between blanks unless they are as many.
  const bool may_be_title = names != cells && !layout.has_index && (is_apart || (separator == ' ' && names > 1));
  layout.header_width = may_be_title ? 0 : names - (has_unnamed_column ? 1 : 0);
  return layout;
}

/// What speaks for or against one column of decimal commas, such as "0,5".
struct CommaEvidence {
  std::size_t rows = 0;
  std::string_view example;
  bool is_possible = true;
  bool is_unlike_two_columns = false;  ///< A row lacks the comma, or has a fraction such as ",05".
};

CommaEvidence weigh_commas(Lines lines) {
  CommaEvidence evidence;
  while (const auto row = lines.next_row()) {
    const std::size_t comma = row->find(',');
    if (row->find('.') != std::string_view::npos || !parse_written_number(Fields(*row, ';').next().value_or("")) ||
        separator_of(*row) == ';' || row->ends_with(',')) {
      return {.is_possible = false};
    }
    ++evidence.rows;
    if (comma != std::string_view::npos && evidence.example.empty()) evidence.example = trim(*row);
    evidence.is_unlike_two_columns |=
        comma == std::string_view::npos || row->ends_with('"') || ((*row)[comma + 1] == '0' && comma + 2 < row->size());
  }
  evidence.is_possible = !evidence.example.empty();
  return evidence;
}

bool has_decimal_commas(const TableLayout& layout, std::span<const TensorInfo> wanted) {
  if (layout.has_index || layout.header_width > 1 || (layout.separator != ',' && layout.separator != ' ')) return false;
  const CommaEvidence evidence = weigh_commas(layout.body);
  const auto takes_pairs = [](const TensorInfo& info) {
    return (traits(info.dtype).is_integer() && !info.quantization) ||
           std::ranges::count(row_widths(info.shape), 2) != 0;
  };
  if (!evidence.is_possible) return false;
  const bool pairs_wanted = std::ranges::any_of(wanted, takes_pairs);
  const bool has_one_name = layout.header_width == 1;
  if (!pairs_wanted && evidence.is_unlike_two_columns) return true;
  if (!has_one_name && (pairs_wanted || evidence.rows == 1)) return false;
  const bool width_is_known =
      std::ranges::none_of(wanted, [](const TensorInfo& info) { return row_widths(info.shape).empty(); });
  if (!pairs_wanted && width_is_known) return has_one_name;
  fail(ErrorKind::file,
       "rows such as '{}' could be one column with decimal commas, or two columns. For one, write decimal points. For "
       "two, put a name above each",
       excerpt(evidence.example));
}

}  // namespace

Fields TableLayout::fields_of(std::string_view row) const {
  // Rows that were typed may have blanks where others have tabs.
  const bool has_blanks = separator == '\t' && row.find('\t') == std::string_view::npos;
  Fields fields(has_index ? row : trim(row), has_blanks ? ' ' : separator);
  if (has_index) fields.next();
  return fields;
}

TableLayout find_layout(std::string_view text, std::span<const TensorInfo> wanted) {
  TableLayout layout = skip_headers(text);
  if (has_decimal_commas(layout, wanted)) layout.separator = ';';
  return layout;
}

bool counts_from(Fields row, std::int64_t first) {
  std::int64_t next = first;
  while (const auto field = row.next()) {
    if (parse_number<std::int64_t>(*field) != next++) return false;
  }
  return next > first;
}

}  // namespace inferometer
