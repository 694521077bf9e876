#pragma once

#include <span>

#include "inferometer/records/budget.hpp"

namespace inferometer {

/// The worst verdict, or nothing if there is no budget.
std::optional<BudgetVerdict> verdict_of(std::span<const BudgetCheck> budgets);

/// "12.1 ms (11.8 to 12.6)" or "1.02 times the baseline's (1.01 to 1.03)"
std::string describe_measured(const BudgetCheck& check);

/// A sentence, with a space before it, on the budgets that have the worst verdict. It is empty if there are none.
std::string conclude_budgets(std::span<const BudgetCheck> budgets, const std::string& subject);

}  // namespace inferometer
