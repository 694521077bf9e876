#include "views/results/budgets.hpp"

#include "core/text.hpp"
#include "result/budgets.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

Tone tone_of(BudgetVerdict verdict) {
  return verdict == BudgetVerdict::met ? Tone::good : verdict == BudgetVerdict::missed ? Tone::bad : Tone::unsure;
}

}  // namespace

void add_budgets(View& view, std::span<const SubjectBudgets> subjects) {
  Table table{.title = "Budgets", .header = {"budget", "verdict", "measured, with its interval"}};
  std::vector<std::string> doubts;
  const bool has_rows = !subjects.empty() && subjects[0].row != 0;
  if (has_rows) table.header.insert(table.header.begin(), "#");
  for (const auto& [row, checks] : subjects) {
    for (const BudgetCheck& check : checks) {
      std::vector<Cell> cells{check.budget, Cell(std::string(to_string(check.verdict)), tone_of(check.verdict)),
                              describe_measured(check)};
      if (has_rows) cells.insert(cells.begin(), count_cell(row));
      table.add(std::move(cells));
      if (!check.doubt.empty())
        doubts.push_back(
            format("{}{}: {}.", has_rows ? format("{}: ", row) : "", check.budget, std::string(check.doubt)));
    }
  }
  if (table.rows.empty()) return;
  view.gap();
  view.table(std::move(table));
  for (std::string& doubt : doubts) view.remark(std::move(doubt));
}

void add_budget_verdict(View& view, std::optional<BudgetVerdict> verdict) {
  if (!verdict || !view.verdict.empty()) return;
  view.verdict = format("Budget: {}", to_string(*verdict));
  view.tone = tone_of(*verdict);
  view.heading(view.verdict + ".", live);
}

}  // namespace inferometer
