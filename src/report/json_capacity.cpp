#include "core/capacity_result.hpp"
#include "report/json_records.hpp"

namespace inferometer {

Json json_fields(const CapacityResult& result) {
  Json steps = Json::array();
  for (const CapacityStep& step : result.steps) {
    steps.push_back(step.traffic);
    steps.back().update({{"kept_up", step.traffic.held},
                         {"held", step.held},
                         {"confirms", step.confirms},
                         {"percentile_ms", step.percentile_ms},
                         {"latency", step.latency}});
  }
  return {{"subject", result.subject},       {"inputs", result.inputs},
          {"instances", result.instances},   {"bound", {{"percent", result.bound.percent}, {"ms", result.bound.ms}}},
          {"rate_per_s", result.rate_per_s}, {"failing_per_s", or_null(result.failing_per_s)},
          {"most_per_s", result.most_per_s}, {"steps", steps}};
}

}  // namespace inferometer
