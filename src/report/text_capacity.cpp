#include "core/capacity_result.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/text_page.hpp"

namespace inferometer {
namespace {

Table steps_table(const CapacityResult& result) {
  Table table{{"offered/s", "achieved/s", "busy", "requests", "mean service", "median",
               format("p{}", result.bound.percent), ""}};
  for (const CapacityStep& step : result.steps) {
    const Traffic& traffic = step.traffic;
    table.push_back({format_number(traffic.offered_per_s), format_number(traffic.achieved_per_s),
                     format("{:.0f}%", traffic.utilisation * 100), std::to_string(step.latency.runs),
                     format_ms(traffic.service.mean_ms), format_ms(step.latency.median_ms),
                     format_ms(step.percentile_ms),
                     format("{}{}",
                            step.held      ? "holds"
                            : traffic.held ? "too slow"
                                           : "overloaded",
                            step.confirms ? " in a fresh process" : "")});
  }
  return table;
}

}  // namespace

void add_result(TextPage& page, const CapacityResult& result) {
  add_subject(page, result.subject, result.inputs);
  page.line();
  if (!result.steps.empty()) {
    page.table(steps_table(result));
    page.line();
  }
  const std::string bound = format("p{} within {}", result.bound.percent, format_ms(result.bound.ms));
  if (result.rate_per_s > 0) {
    page.heading(format("{} requests a second keep {}{}.", format_number(result.rate_per_s), bound,
                        result.failing_per_s ? format("; {} do not", format_number(*result.failing_per_s)) : ""));
  } else if (result.steps.empty()) {
    page.heading(format("No rate keeps {}: most runs alone take longer.", bound));
  } else {
    page.heading(
        format("No rate that was tried keeps {}{}.", bound, result.steps.back().confirms ? " in a fresh process" : ""));
  }
  page.line(format("Requests arrive at random, and latency counts from each arrival. Back to back, {} {} {} a second.",
                   count_of(result.instances, "instance"), result.instances == 1 ? "serves" : "serve",
                   format_number(result.most_per_s)));
}

}  // namespace inferometer
