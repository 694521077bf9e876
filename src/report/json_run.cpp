#include "report/json_records.hpp"

namespace inferometer {

Json json_fields(const RunResult& result) {
  Json json{{"subject", result.subject},         {"inputs", result.inputs},
            {"outputs", result.outputs},         {"load", result.load},
            {"warmup_runs", result.warmup_runs}, {"span_ms", result.span_ms},
            {"latency", result.latency},         {"runs_per_s", result.runs_per_s},
            {"memory", result.memory},           {"joules_per_run", or_null(result.joules_per_run)}};
  json["steering"] = or_null(result.steering);
  for (const CaseLatency& each : result.cases)
    json["cases"].push_back({{"name", each.name}, {"latency", each.latency}});
  for (const InstanceRecord& each : result.instances) {
    json["instances"].push_back(
        {{"instance", each.index}, {"cpus", each.cpus}, {"load_ms", each.load_ms}, {"latency", each.latency}});
  }
  if (result.traffic) json["traffic"] = *result.traffic;
  if (result.check) json["check"] = *result.check;
  return json;
}

}  // namespace inferometer
