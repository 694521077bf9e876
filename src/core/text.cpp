#define FMT_HEADER_ONLY
#include "core/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace inferometer {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter != b[j - 1] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// Of the UTF-8 sequence at the start, or 1 if there is none.
std::size_t letter_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  const bool is_whole = size <= text.size() &&
                        std::ranges::all_of(text.substr(1, size - 1), [](char byte) { return (byte & 0xc0) == 0x80; });
  return is_whole ? size : 1;
}

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string join(std::span<const std::int64_t> numbers, std::string_view separator) {
  return fmt::to_string(fmt::join(numbers, separator));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

bool is_utf8(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(letter_size(text))) {
    if (letter_size(text) == 1 && (text[0] & 0x80) != 0) return false;
  }
  return true;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(text);
  return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string changed;
  for (std::size_t at = 0; (at = text.find(old_part)) != std::string_view::npos;) {
    changed.append(text.substr(0, at)).append(new_part);
    text.remove_prefix(at + old_part.size());
  }
  return changed.append(text);
}

std::string shell_quoted(std::string_view text) { return format("'{}'", replaced(text, "'", R"('\'')")); }

std::string shell_word(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (word.find_first_not_of(plain) == std::string_view::npos) return std::string(word);
  return shell_quoted(word);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return format("1 {}", noun);
  return plural.empty() ? format("{} {}s", count, noun) : format("{} {}", count, plural);
}

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates) {
  std::string suggestion;
  std::size_t nearest = word.size() < 6 ? 2 : 3;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(lower_case(word), lower_case(candidate));
    if (distance >= nearest) continue;
    nearest = distance;
    suggestion = format(" Did you mean '{}'?", candidate);
  }
  return suggestion;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, letter_size(text));
    text.remove_prefix(letter.size());
    const auto code = static_cast<unsigned char>(letter.back());
    const bool is_one_code = letter.size() == 1 || letter.front() == '\xc2';
    if (is_one_code && ((code < ' ' && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0))) {
      safe += format("\\x{:02x}", code);
    } else {
      safe += letter;
    }
  }
  return safe;
}

std::string printable_line(std::string_view text) {
  return replaced(replaced(printable(text), "\n", "\\x0a"), "\t", "\\x09");
}

}  // namespace inferometer
