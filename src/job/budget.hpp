#pragma once

#include <variant>

#include "accuracy/criteria.hpp"
#include "inferometer/records/budget.hpp"

namespace inferometer {

/// A limit on time or memory, such as "p99<=20ms" or "peak_memory<=1.1x".
struct Budget {
  enum class Figure { percentile, mean, load, first_token, per_token, peak_memory };

  Figure figure = Figure::percentile;
  double percent = 50;
  BudgetUnit unit = BudgetUnit::ms;
  double limit = 0;
  std::string text;

  bool is_relative() const { return unit == BudgetUnit::ratio; }
  bool is_of_runs() const { return figure != Figure::load && figure != Figure::peak_memory; }
  bool is_of_memory() const { return figure == Figure::peak_memory; }
};

/// A value of --require is about the outputs, or about what they cost.
using Demand = std::variant<Requirement, Budget>;

Demand parse_demand(std::string_view text);

/// The number in "p99.9", from above 0 to 99.999.
std::optional<double> parse_percentile(std::string_view name);

/// For a command that has no baseline.
void refuse_relative_budgets(std::span<const Budget> budgets, std::string_view command);

}  // namespace inferometer
