#include "result/budgets.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace inferometer {
namespace {

std::string format_like(double number, const BudgetCheck& check) {
  if (check.unit == BudgetUnit::ms) return format_ms_like(number, check.value);
  if (check.unit == BudgetUnit::bytes) return format_bytes(number);
  return number < 10 ? format("{:.3f}", number) : format_number(number);
}

std::string format_value(const BudgetCheck& check) {
  if (check.unit == BudgetUnit::ms) return format_ms(check.value);
  return format_like(check.value, check) + (check.unit == BudgetUnit::ratio ? " times the baseline's" : "");
}

}  // namespace

std::optional<BudgetVerdict> verdict_of(std::span<const BudgetCheck> budgets) {
  if (budgets.empty()) return std::nullopt;
  return std::ranges::max(budgets, {}, &BudgetCheck::verdict).verdict;
}

std::string describe_measured(const BudgetCheck& check) {
  const auto end = [&](const std::optional<double>& number) { return format_like(number.value_or(0), check); };
  if (check.low && check.high && end(check.low) == end(check.high)) return format_value(check);
  if (check.low && check.high) return format("{} ({} to {})", format_value(check), end(check.low), end(check.high));
  if (!check.low && !check.high) return format_value(check);
  return format("{} ({})", format_value(check),
                check.low ? "at least " + end(check.low) : "at most " + end(check.high));
}

std::string conclude_budgets(std::span<const BudgetCheck> budgets, const std::string& subject) {
  const auto verdict = verdict_of(budgets);
  if (!verdict) return "";
  std::vector<std::string> parts;
  for (const BudgetCheck& each : budgets) {
    if (each.verdict == verdict) parts.push_back(format("{}, at {}", each.budget, format_value(each)));
  }
  const std::string_view verb = verdict == BudgetVerdict::met      ? "meets"
                                : verdict == BudgetVerdict::missed ? "misses"
                                                                   : "is not shown to meet";
  return format(" {} {} {}.", subject, verb, join(parts, ", and "));
}

}  // namespace inferometer
