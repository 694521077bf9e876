#pragma once

#include "study/compare/interleaving.hpp"

namespace inferometer {

/// Fills in the entry of a subject that is alive, once all is measured.
void give_verdicts(ComparedSubject& subject, const Group& group, const Interleaving& timing, const Job& job);

/// Call this once the subject and its baseline have their verdicts. A gate takes the budgets in.
void judge_budgets(ComparedSubject& subject, const Group& group, const BudgetJudge& judge, const Job& job);

}  // namespace inferometer
