#pragma once

#include <span>

#include "views/view.hpp"

namespace inferometer {

/// The budgets of one subject. `row` is its number in a table of several, and 0 if it is alone.
struct SubjectBudgets {
  std::size_t row = 0;
  std::span<const BudgetCheck> checks;
};

/// Adds a table of them, and the reasons for any that are undecided.
void add_budgets(View& view, std::span<const SubjectBudgets> subjects);

/// Makes it the view's verdict, unless the view has one.
void add_budget_verdict(View& view, std::optional<BudgetVerdict> verdict);

}  // namespace inferometer
