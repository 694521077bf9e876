#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/base.h>

namespace inferometer {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with fmt's implementation compiled once. Pass paths as `path.string()`.
/// It is an object, since a call of a function with a standard type would find std::format from g++ 13 on.
inline constexpr struct Formatting {
  template <class... Args>
  std::string operator()(fmt::format_string<Args...> pattern, Args&&... args) const {
    return format_arguments(pattern.str, fmt::make_format_args(args...));
  }
} format;

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
std::string join(std::span<const std::int64_t> numbers, std::string_view separator = ", ");
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
bool is_utf8(std::string_view text);
std::string lower_case(std::string_view text);
/// Whether any of the lower-case words is in the text, in any letter case.
bool mentions(std::string_view text, std::initializer_list<std::string_view> words);
std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part);

/// One word for a shell. Fish reads it alike, as long as the text has no backslash before a quote or a backslash.
std::string shell_quoted(std::string_view text);
/// The same, but with quotes only where they are needed.
std::string shell_word(std::string_view word);

/// An environment variable; empty if it is not set.
std::string_view variable(const char* name);

/// "1 run", "2 runs"; `plural` where adding an s is wrong.
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});

/// " Did you mean 'x'?" if a candidate is within a few edits of `word`, else nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

/// The text with control characters written as escapes, so that it cannot drive a terminal. That includes
/// the C1 controls, in UTF-8 or as bare bytes. Line ends and tabs stay.
std::string printable(std::string_view text);
/// The same for a name, in which line ends and tabs are escaped too.
std::string printable_line(std::string_view text);

/// The number that is the whole of `text`.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Value, class Listed = std::conditional_t<std::is_enum_v<Value>, Value, std::string_view>>
bool is_one_of(const Value& value, std::initializer_list<std::type_identity_t<Listed>> values) {
  return std::ranges::find(values, value) != values.end();
}

/// The `name` of each item.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

}  // namespace inferometer
