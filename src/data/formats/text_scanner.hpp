#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inferometer {

/// Gives the lines of a text, whatever their ends, without a byte order mark.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0)) {}

  std::optional<std::string_view> next();
  /// Trimmed. Skips lines with nothing but blanks and separators, and comments that start with "# ".
  std::optional<std::string_view> next_filled();
  /// The same for a table: a line end between quotes ends no row, and tabs at the start stay, as they end empty cells.
  std::optional<std::string_view> next_row();
  /// The number of a line of separators alone that the last `next_row` skipped, or 0.
  std::size_t skipped_cells() const { return skipped_cells_; }
  /// Of the last line given, from 1.
  std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
  std::size_t skipped_cells_ = 0;
};

/// The separator of a row of a table, outside quotes: a semicolon, a tab, a comma, or else a space.
char separator_of(std::string_view row);

/// Gives the fields of a row, without blanks or quotes around them. A last separator ends no field, and nor does one
/// between quotes. A quote inside a field stays doubled.
class Fields {
 public:
  /// A space as `separator` stands for any run of blanks.
  explicit Fields(std::string_view line = {}, char separator = ' ') : rest_(line), separator_(separator) {}

  std::optional<std::string_view> next();

 private:
  std::string_view rest_;
  char separator_;
};

struct WrittenNumber {
  double value = 0;
  std::optional<std::int64_t> whole;  ///< If it is written with no fraction or exponent.
};

/// Also takes a plus sign, a decimal comma, nan, inf, true and false.
std::optional<WrittenNumber> parse_written_number(std::string_view field);

/// The start of the field, made safe for a message.
std::string excerpt(std::string_view field);

}  // namespace inferometer
