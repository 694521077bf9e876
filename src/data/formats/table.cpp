#include <algorithm>

#include "core/errors.hpp"
#include "data/formats/formats.hpp"
#include "data/formats/table_layout.hpp"
#include "data/whole_numbers.hpp"

namespace inferometer {
namespace {

/// Tells decimal marks from marks between thousands, by all the values of a file.
class DecimalMarks {
 public:
  void see(std::string_view field, std::size_t line) {
    const std::size_t at = field.find_first_of(",.");
    if (at == std::string_view::npos) {
      has_plain_ = true;
      return;
    }
    Mark& mark = field[at] == ',' ? comma_ : point_;
    if (mark.first.empty())
      mark.first = format("line {}: the {} in '{}'", line, field[at] == ',' ? "comma" : "point", excerpt(field));
    const std::size_t lead = field.find_first_not_of("+-");
    mark.is_decimal |= field.size() - at != 4 || field[lead] == '0' || at == lead || at - lead > 3;
  }

  /// Only a spreadsheet that has decimal commas puts points between thousands, and it separates by semicolons or tabs.
  void check(bool may_be_from_such_a_sheet) const {
    if (!comma_.first.empty() && (!comma_.is_decimal || !point_.first.empty())) {
      fail(ErrorKind::file, "{} could mark decimals or thousands. Write decimal points, and no marks between thousands",
           comma_.first);
    }
    // A program that writes three decimals writes them for every value.
    if (!point_.first.empty() && !point_.is_decimal && has_plain_ && may_be_from_such_a_sheet) {
      fail(ErrorKind::file,
           "{} could mark decimals or thousands. For decimals, add a 0 to it. For thousands, leave such marks out",
           point_.first);
    }
  }

 private:
  struct Mark {
    std::string first;
    bool is_decimal = false;
  };

  Mark comma_;
  Mark point_;
  bool has_plain_ = false;
};

using FirstRow = Array::FirstRow;

/// Goes through the text once to check and measure it, and again as values are asked for.
class Table {
 public:
  Table(MappedFile file, std::span<const TensorInfo> wanted)
      : file_(std::move(file)), layout_(find_layout(as_text(file_.bytes()), wanted)), lines_(layout_.body) {
    measure();
    // So long a count is no chance, unless the next row counts too.
    constexpr std::int64_t telling_width = 8;
    const FirstRow first_row = judge_first_row();
    if (first_row >= FirstRow::doubtful && facts.shape[1] >= telling_width && !second_row_counts_) {
      layout_.body.next_row();
      ++layout_.header_lines;
      measure();
    } else {
      facts.first_row = first_row;
    }
    lines_ = layout_.body;
    if (layout_.header_lines == 0) return;
    facts.origin =
        count_of(layout_.header_lines, "header line") + (layout_.has_index ? " and the index column" : "") + " skipped";
  }

  Tensor read(std::size_t first, const Shape& wanted) {
    if (first < position_) {
      lines_ = layout_.body;
      fields_ = Fields();
      position_ = 0;
    }
    while (position_ < first) next_value();
    Tensor tensor(facts.dtype, wanted);
    if (facts.dtype == DType::int64) {
      for (std::int64_t& value : tensor.values<std::int64_t>()) value = next_value().whole.value_or(0);
    } else {
      for (double& value : tensor.values<double>()) value = next_value().value;
    }
    return tensor;
  }

  Array facts{.form = Array::Form::table, .dtype = DType::int64};  ///< All but `read_part`.

 private:
  void measure() {
    DecimalMarks marks;
    WholeNumbers numbers;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    bool are_all_floats = true;
    std::size_t empty_cells = 0;
    for (Lines lines = layout_.body; const auto row = lines.next_row(); ++rows) {
      if (empty_cells == 0 && (rows > 0 || layout_.header_width > 1)) empty_cells = lines.skipped_cells();
      std::int64_t count = 0;
      for (Fields fields = layout_.fields_of(*row); const auto field = fields.next(); ++count) {
        const auto number = parse_written_number(*field);
        if (!number) {
          fail(ErrorKind::file, "line {}, value {}: expected a number, found {}", lines.number(), count + 1,
               field->empty() ? "nothing" : format("'{}'", excerpt(*field)));
        }
        if (!number->whole) facts.dtype = DType::float64;
        are_all_floats &= !number->whole;
        later_rows_are_floats_ &= rows == 0 || !number->whole;
        numbers.see(number->value);
        marks.see(*field, lines.number());
        release_now_and_then();
      }
      if (rows == 0) columns = count;
      if (count != columns) {
        fail(ErrorKind::file, "line {}: expected {} as in the lines before, found {}. Make all rows equally long",
             lines.number(), count_of(columns, "value"), count);
      }
      if (layout_.header_width > 1 && layout_.header_width != static_cast<std::size_t>(count)) {
        fail(ErrorKind::file,
             "line {}: expected {} as the header has names, found {}. Name every column, and write decimal points",
             lines.number(), count_of(layout_.header_width, "value"), count);
      }
    }
    if (columns == 0) refuse_empty();
    // pandas writes a row of NaN so, and every other value with a point. A spreadsheet's empty row looks the same.
    if (empty_cells != 0 && are_all_floats) {
      fail(ErrorKind::file,
           "line {}: a row of empty cells could be missing values, or a gap. Write nan in them, or remove the row",
           empty_cells);
    }
    marks.check(layout_.separator == ';' || layout_.separator == '\t' || columns == 1);
    facts.shape = {rows, columns};
    facts.whole_numbers = numbers.bounds();
  }

  [[noreturn]] void refuse_empty() const {
    Lines lines(as_text(file_.bytes()));
    const auto line = lines.next_filled();
    if (!line) fail(ErrorKind::file, "expected numbers, found none");
    fail(ErrorKind::file, "line {}: expected numbers separated by commas, semicolons or blanks, found '{}'",
         lines.number(), excerpt(*line));
  }

  FirstRow judge_first_row() {
    const std::int64_t width = facts.shape[1];
    Lines lines = layout_.body;
    const std::string_view first = lines.next_row().value_or("");
    const bool has_names = layout_.header_width > 1;
    if (facts.shape[0] < 2 || has_names || layout_.has_index || !counts_from(layout_.fields_of(first), 0))
      return FirstRow::values;
    if (width == 1) return layout_.header_lines > 0 ? FirstRow::likely_values : FirstRow::doubtful;

    const Fields second = layout_.fields_of(Lines(lines).next_row().value_or(""));
    const auto start = parse_number<std::int32_t>(Fields(second).next().value_or(""));
    second_row_counts_ = start && counts_from(second, *start);
    std::optional<std::string_view> other;
    while ((other = lines.next_row()) == first) {
    }
    // One count that goes on over the rows is a made-up tensor, and one that repeats is a batch of positions.
    if ((second_row_counts_ && start == width) || !other) return FirstRow::likely_values;
    return later_rows_are_floats_ ? FirstRow::likely_header : FirstRow::doubtful;
  }

  WrittenNumber next_value() {
    auto field = fields_.next();
    if (!field) field = (fields_ = layout_.fields_of(lines_.next_row().value_or(""))).next();
    const auto number = parse_written_number(field.value_or(""));
    if (!number) fail(ErrorKind::file, "line {} changed while the file was being read", lines_.number());
    ++position_;
    release_now_and_then();
    return *number;
  }

  void release_now_and_then() {
    if (++fields_seen_ % (1 << 18) == 0) file_.release_pages();
  }

  MappedFile file_;
  TableLayout layout_;
  bool later_rows_are_floats_ = true;  ///< As they are written. pandas gives every float a point.
  bool second_row_counts_ = false;
  Lines lines_;
  Fields fields_;
  std::size_t position_ = 0;
  std::size_t fields_seen_ = 0;
};

}  // namespace

Array read_table(const MappedFile& file, std::span<const TensorInfo> wanted) {
  const auto table = std::make_shared<Table>(file, wanted);
  Array array = table->facts;
  array.read_part = std::bind_front(&Table::read, table);
  return array;
}

Array read_lines(std::string_view text) {
  std::vector<std::string> strings;
  for (Lines lines(text); const auto line = lines.next();) strings.emplace_back(*line);
  Tensor tensor(DType::string, {std::ssize(strings)});
  std::ranges::move(strings, tensor.strings().begin());
  return array_in_memory("", std::move(tensor), Array::Form::list);
}

}  // namespace inferometer
