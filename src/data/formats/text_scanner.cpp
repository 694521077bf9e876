#include "data/formats/text_scanner.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {
namespace {

bool is_filled(std::string_view line) {
  // A spreadsheet's "#N/A" is a bad value, not a comment.
  const std::string_view text = trim(line);
  return line.find_first_not_of(" \t,;") != std::string_view::npos && text != "#" && !text.starts_with("# ");
}

/// A quote opens only at the start of a field, and only if another closes it.
std::size_t find_unquoted(std::string_view text, std::string_view marks) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (std::ranges::find(marks, text[at]) != marks.end()) return at;
    if (text[at] != '"' || (at > 0 && std::string_view(",;\t \"").find(text[at - 1]) == std::string_view::npos))
      continue;
    if (const std::size_t close = text.find('"', at + 1); close != std::string_view::npos) at = close;
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const auto end = std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(rest_.begin(), end);
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
  ++number_;
  return line;
}

std::optional<std::string_view> Lines::next_filled() {
  while (const auto line = next()) {
    if (is_filled(*line)) return trim(*line);
  }
  return std::nullopt;
}

std::optional<std::string_view> Lines::next_row() {
  skipped_cells_ = 0;
  while (auto line = next()) {
    if (!is_filled(*line)) {
      if (line->find_first_of(",;\t") == 0) skipped_cells_ = number_;
      continue;
    }
    const std::string_view onward(line->begin(), rest_.end());
    const std::size_t length = line->find('"') == std::string_view::npos ? 0 : find_unquoted(onward, "\r\n");
    while (line->size() < std::min(length, onward.size()) && !rest_.empty()) {
      const std::string_view more = next().value_or("");
      line = {line->begin(), more.end()};
    }
    return line->substr(0, line->find_last_not_of(" \t") + 1);
  }
  return std::nullopt;
}

char separator_of(std::string_view row) {
  const auto has = [&](std::string_view marks) { return find_unquoted(row, marks) != std::string_view::npos; };
  if (has(";")) return ';';
  // Tabs that only indent a row, or line its columns up after commas, separate nothing.
  const std::size_t tab = find_unquoted(row = trim(row), "\t");
  if (tab != std::string_view::npos && row[tab - 1] != ',') return '\t';
  return has(",") ? ',' : ' ';
}

std::optional<std::string_view> Fields::next() {
  if (separator_ == ' ') rest_ = trim(rest_);
  if (rest_.empty()) return std::nullopt;
  const std::size_t end = find_unquoted(rest_, separator_ == ' ' ? " \t" : std::string_view(&separator_, 1));
  std::string_view field = trim(rest_.substr(0, end));
  rest_ = end == std::string_view::npos ? "" : rest_.substr(end + 1);
  if (field.size() >= 2 && field.front() == '"' && field.back() == '"') field = trim(field.substr(1, field.size() - 2));
  return field;
}

std::optional<WrittenNumber> parse_written_number(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  if (const auto whole = parse_number<std::int64_t>(field)) return WrittenNumber{static_cast<double>(*whole), whole};
  if (const auto value = parse_number<double>(field)) return WrittenNumber{*value};
  std::string word = lower_case(field.substr(0, 100));
  if (word == "true") return WrittenNumber{1, 1};
  if (word == "false") return WrittenNumber{0, 0};
  std::ranges::replace(word, ',', '.');
  const auto value = word.size() == field.size() ? parse_number<double>(word) : std::nullopt;
  return value ? std::optional(WrittenNumber{*value}) : std::nullopt;
}

std::string excerpt(std::string_view field) {
  constexpr std::size_t longest = 40;
  return printable(field.substr(0, longest)) + (field.size() > longest ? "..." : "");
}

}  // namespace inferometer
