#include "report/json_records.hpp"

namespace inferometer {
namespace {

Json agreement_json(const AgreementRecord& agreement) {
  const CheckSummary& summary = agreement.outputs;
  Json mapping = Json::array();
  for (const OutputCheck& output : summary.outputs) {
    if (output.matched_by.empty()) continue;
    mapping.push_back({{"baseline", output.expected_name}, {"output", output.name}, {"matched_by", output.matched_by}});
  }
  Json inputs = Json::array();
  for (const InputPair& pair : agreement.inputs) {
    inputs.push_back({{"baseline", pair.baseline}, {"input", pair.input}, {"matched_by", pair.matched_by}});
  }
  return {{"verdict", to_string(agreement.verdict)},
          {"reason", or_null(agreement.reason)},
          {"input_mapping", inputs},
          {"mapping", mapping},
          {"cases", summary.cases},
          {"max_abs_error", or_null(summary.max_abs_error())},
          {"top1_agreement", or_null(summary.top1_agreement)},
          {"scores", or_null(summary.scores)},
          {"requirements", summary.requirements},
          {"ignored", summary.ignored},
          {"outputs", summary.outputs}};
}

Json entry_json(const CompareEntry& entry) {
  Json json{{"subject", entry.subject}, {"baseline", entry.baseline}};
  if (!entry.stage.empty()) json["stage"] = entry.stage;
  if (entry.error) {
    json["error"] = *entry.error;
    return json;
  }
  Json slow_runs;
  if (const auto& slow = entry.slow_runs) {
    slow_runs = {{"worse", slow->worse},
                 {"mean_ratio", slow->mean_ratio},
                 {"rounds", slow->rounds},
                 {"spikes", slow->spikes},
                 {"baseline_spikes", slow->baseline_spikes}};
  }
  Json cases = Json::array();
  for (const CaseRatio& each : entry.cases) {
    cases.push_back({{"name", each.name}, {"ratio", each.ratio}, {"rounds", each.rounds}, {"worse", each.worse}});
  }
  json.update({{"inputs", entry.inputs},
               {"latency", entry.latency},
               {"memory", entry.memory},
               {"load", entry.load},
               {"ratio", or_null(entry.ratio)},
               {"ratio_interval", or_null(entry.ratio_interval)},
               {"speed", to_string(entry.speed)},
               {"doubt", or_null(entry.doubt)},
               {"more_time_s", or_null(entry.more_time_s)},
               {"slow_runs", slow_runs},
               {"could_miss_one_in", entry.could_miss_one_in},
               {"cases", std::move(cases)},
               {"agreement", agreement_json(entry.agreement)},
               {"top1", or_null(entry.agreement.outputs.top1)},
               {"gate", entry.gate ? Json(to_string(*entry.gate)) : Json()}});
  return json;
}

}  // namespace

Json json_fields(const CompareResult& result) {
  Json json{{"conclusion", result.conclusion},
            {"margin", result.margin},
            {"gate", result.gate ? Json(to_string(*result.gate)) : Json()},
            {"statistic", result.statistic},
            {"confidence", result.confidence}};
  if (result.best) json.update({{"best", *result.best}, {"command", result.command}});
  for (const CompareEntry& entry : result.entries) json["entries"].push_back(entry_json(entry));
  return json;
}

}  // namespace inferometer
