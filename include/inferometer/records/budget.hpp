#pragma once

#include "inferometer/records/fields.hpp"

namespace inferometer {

/// The values run from best to worst.
enum class BudgetVerdict { met, undecided, missed };
constexpr auto value_names(BudgetVerdict /*tag*/) { return std::array{"met", "undecided", "missed"}; }

enum class BudgetUnit { ms, bytes, ratio };
constexpr auto value_names(BudgetUnit /*tag*/) { return std::array{"ms", "bytes", "ratio"}; }

/// A limit on time or memory that --require set, against the interval of what was measured.
struct BudgetCheck {
  std::string budget;  ///< As it was typed: "p99<=20ms".
  BudgetVerdict verdict = BudgetVerdict::undecided;
  BudgetUnit unit = BudgetUnit::ms;  ///< Of the four figures below.
  double limit = 0;
  double value = 0;
  std::optional<double> low;  ///< An end of the interval is empty if too little was measured to give it.
  std::optional<double> high;
  NullableText doubt;  ///< Why it is undecided, and what would settle it.
};

}  // namespace inferometer
