#include "core/option.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace inferometer {
namespace {

template <class Integer>
Integer parse_within(std::string_view text, Integer least, Integer most) {
  const auto number = parse_number<Integer>(trim(text));
  if (!number || *number < least || *number > most) {
    fail(ErrorKind::usage, "expected a whole number from {} to {}; found '{}'", least, most, text);
  }
  return *number;
}

}  // namespace

std::string_view title_of(OptionGroup group) {
  return std::array{"Subject",  "Data",   "Saving",    "Checking", "Timing",    "Comparing", "Load",   "Starting",
                    "Capacity", "Tuning", "Profiling", "Suite",    "Reporting", "Machine",   "General"}
      .at(static_cast<std::size_t>(group));
}

std::uint64_t WholeNumber::operator()(std::string_view text) const { return parse_within(text, least, most); }

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  return parse_within(text, least, most);
}

std::string OneOf::operator()(std::string_view text) const {
  std::string word = lower_case(text);
  if (std::ranges::count(words, word) == 0)
    fail(ErrorKind::usage, "expected {}; found '{}'", join(words, " or "), text);
  return word;
}

std::int64_t parse_offset(std::string_view text) {
  const auto offset = parse_number<std::int32_t>(text.starts_with('+') ? text.substr(1) : text);
  if (!offset) fail(ErrorKind::usage, "expected a whole number, such as 1 or -1; found '{}'", text);
  return *offset;
}

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& item : split(text, ',')) numbers.push_back(parse_finite(item));
  return numbers;
}

double parse_finite(std::string_view text) {
  const auto number = parse_number<double>(trim(text));
  if (!number || !std::isfinite(*number)) fail(ErrorKind::usage, "expected a number; found '{}'", text);
  return *number;
}

double parse_non_negative(std::string_view text) {
  const double number = parse_finite(text);
  if (number < 0) fail(ErrorKind::usage, "expected 0 or more; found '{}'", text);
  return number;
}

Nanoseconds parse_positive_duration(std::string_view text) {
  const Nanoseconds time = parse_duration(text);
  if (time.count() == 0) fail(ErrorKind::usage, "expected a time above zero; found '{}'", text);
  return time;
}

std::pair<std::string, std::string> parse_pair(std::string_view text, std::string_view form) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string_view::npos || sign + 1 == text.size()) {
    fail(ErrorKind::usage, "expected {}; found '{}'", form, text);
  }
  return {std::string(text.substr(0, sign)), std::string(text.substr(sign + 1))};
}

std::pair<std::string, std::int64_t> parse_dim(std::string_view text) {
  auto [name, size] = parse_pair(text, "NAME=N");
  if (size.find(',') != std::string::npos)
    fail(ErrorKind::usage, "expected one size. For several: inferometer compare MODEL --vary {}", text);
  return {std::move(name), WholeNumber{0, INT32_MAX}(size)};
}

}  // namespace inferometer
