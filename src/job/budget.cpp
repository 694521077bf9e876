#include "job/budget.hpp"

#include <cmath>

#include "job/job.hpp"

namespace inferometer {
namespace {

using Figure = Budget::Figure;

const Named<Figure> figure_names{{"median", Figure::percentile},   {"mean", Figure::mean},
                                 {"load", Figure::load},           {"first_token", Figure::first_token},
                                 {"per_token", Figure::per_token}, {"peak_memory", Figure::peak_memory}};

const Named<double> byte_units{{"b", 1},         {"kb", 1e3},      {"mb", 1e6},     {"gb", 1e9},
                               {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30}};

/// Zero for text that is no limit of this figure.
double parse_limit(const std::string& text, Budget& budget) try {
  const std::size_t unit_at = text.find_last_of("0123456789.") + 1;
  const std::string_view unit = trim(std::string_view(text).substr(unit_at));
  const double number = parse_number<double>(text.substr(0, unit_at)).value_or(0);
  budget.unit = unit == "x" || unit == "×" ? BudgetUnit::ratio
                : budget.is_of_memory()    ? BudgetUnit::bytes
                                           : BudgetUnit::ms;
  if (budget.unit == BudgetUnit::ms) return to_ms(parse_duration(format("{}{}", text.substr(0, unit_at), unit)));
  return budget.is_relative() ? number : number * find_named(byte_units, unit).value_or(0);
} catch (const Error&) {
  return 0;
}

}  // namespace

std::optional<double> parse_percentile(std::string_view name) {
  const auto percent = name.starts_with('p') ? parse_number<double>(name.substr(1)) : std::nullopt;
  return percent > 0.0 && percent <= 99.999 ? percent : std::nullopt;
}

Demand parse_demand(std::string_view text) {
  const std::size_t sign = std::min(text.find_first_of("<>="), text.size());
  const std::string name = replaced(lower_case(trim(text.substr(0, sign))), "-", "_");
  if (const auto metric = std::ranges::find(metric_names(), name); metric != metric_names().end())
    return parse_requirement(static_cast<Metric>(metric - metric_names().begin()), text);
  const auto percent = parse_percentile(name);
  const auto figure = percent ? Figure::percentile : find_named(figure_names, name);
  if (!figure) {
    std::vector<std::string> names = metric_names();
    for (const auto& each : figure_names) names.push_back(each.first);
    fail(ErrorKind::usage, "expected one of {}, or a percentile up to p99.999; found '{}'.{}", join(names), name,
         did_you_mean(name, names));
  }

  Budget budget{.figure = *figure, .percent = percent.value_or(50), .text = std::string(trim(text))};
  const std::string_view rest = text.substr(sign);
  if (rest.starts_with('<'))
    budget.limit = parse_limit(lower_case(trim(rest.substr(rest.starts_with("<=") ? 2 : 1))), budget);
  if (budget.limit > 0 && std::isfinite(budget.limit)) return budget;
  fail(ErrorKind::usage,
       "expected a limit with its unit, as in '{0}<={1}' or '{0}<=1.1x', in quotes so that the shell leaves it alone; "
       "found '{2}'",
       name, budget.is_of_memory() ? "200MB" : "20ms", text);
}

void refuse_relative_budgets(std::span<const Budget> budgets, std::string_view command) {
  const auto relative = std::ranges::find_if(budgets, &Budget::is_relative);
  if (relative == budgets.end()) return;
  refuse(option_for(&default_job().demands),
         format("--require {} is against a baseline, which {} does not have. Give a limit in {}, or use `compare`",
                relative->text, command, relative->is_of_memory() ? "MB" : "ms"));
}

}  // namespace inferometer
