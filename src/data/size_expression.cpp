#include "data/size_expression.hpp"

#include <cmath>

#include "core/text.hpp"

namespace inferometer {
namespace {

constexpr std::string_view operators = "+-*/()";
/// It bounds the depth of the parser's calls too.
constexpr std::size_t longest_expression = 512;

/// Exporters write sizes as SymPy prints them. Whatever is malformed or unknown becomes NaN.
class Parser {
 public:
  Parser(std::string_view text, const NamedSizes& sizes) : rest_(text), sizes_(sizes) {}

  double whole() {
    const double value = sum();
    return trim(rest_).empty() ? value : NAN;
  }

 private:
  bool take(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  double sum() {
    for (double value = product();;) {
      if (take("+")) {
        value += product();
      } else if (take("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = operand();;) {
      if (take("*")) {
        value *= operand();
      } else if (take("//")) {
        value = std::floor(value / operand());
      } else if (take("/")) {
        value /= operand();
      } else {
        return value;
      }
    }
  }

  double bracketed() {
    const double value = sum();
    return take(")") ? value : NAN;
  }

  double operand() {
    if (take("(")) return bracketed();
    if (take("floor(")) return std::floor(bracketed());
    if (take("ceiling(")) return std::ceil(bracketed());
    const std::string_view word = rest_.substr(0, rest_.find_first_of(operators));
    rest_.remove_prefix(word.size());
    const auto known = sizes_.find(std::string(trim(word)));
    return known != sizes_.end() ? static_cast<double>(known->second) : parse_number<double>(trim(word)).value_or(NAN);
  }

  std::string_view rest_;
  const NamedSizes& sizes_;
};

}  // namespace

bool looks_computed(const std::string& name) { return name.find_first_of(operators) != std::string::npos; }

std::optional<std::int64_t> evaluate_size(const std::string& expression, const NamedSizes& sizes) {
  if (expression.size() > longest_expression) return std::nullopt;
  const double value = Parser(expression, sizes).whole();
  return value >= 0 && value <= INT32_MAX ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

}  // namespace inferometer
