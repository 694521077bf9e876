#include "report/json_records.hpp"

#include "core/errors.hpp"
#include "core/settings.hpp"

namespace inferometer {
namespace {

template <class Value>
Json setting_json(const Setting<Value>& setting) {
  return {{"requested", setting.requested}, {"effective", or_null(setting.effective)}};
}

Json element_json(const std::optional<ElementError>& element) {
  if (!element) return nullptr;
  return {{"case", element->case_name},
          {"position", element->position},
          {"actual", element->actual},
          {"expected", element->expected}};
}

}  // namespace

void to_json(Json& json, const Interval& interval) { json = Json::array({interval.low, interval.high}); }

void to_json(Json& json, const Notice& notice) { json = {{"code", notice.code}, {"message", notice.message}}; }

void to_json(Json& json, const Failure& failure) {
  json = {{"kind", to_string(failure.kind)}, {"message", failure.message}};
}

void to_json(Json& json, const Host& host) {
  json = {{"name", host.name},
          {"kernel", host.kernel},
          {"architecture", host.architecture},
          {"cpu_model", or_null(host.cpu_model)},
          {"cpus", host.cpus},
          {"usable_cpus", host.usable_cpus},
          {"governor", or_null(host.governor)},
          {"allowed_cpus", host.allowed_cpus},
          {"core_kinds", Json::array()},
          {"libraries", Json::array()}};
  for (const auto& [path, digest] : host.libraries)
    json["libraries"].push_back({{"path", path}, {"digest", or_null(digest)}});
  for (const CoreKind& cores : host.core_kinds)
    json["core_kinds"].push_back({{"kind", cores.kind}, {"cpus", cores.cpus}});
}

void to_json(Json& json, const SubjectRecord& subject) {
  Json files = Json::array();
  for (const FileRecord& file : subject.files) {
    files.push_back({{"role", file.role}, {"path", file.path}, {"digest", file.digest}});
  }
  Setting<std::string_view> precision{to_string(subject.precision.requested)};
  if (subject.precision.effective) precision.effective = to_string(*subject.precision.effective);
  Json settings{{"threads", setting_json(subject.threads)},
                {"precision", setting_json(precision)},
                {"cpus", setting_json(subject.cpus)}};
  for (const auto& [name, option] : subject.options) settings[name] = setting_json(option);
  json = {{"label", subject.label},
          {"model", {{"format", subject.format}, {"files", files}, {"entry", or_null(subject.entry)}}},
          {"runtime",
           {{"name", subject.runtime}, {"version", or_null(subject.runtime_version)}, {"library", subject.library}}},
          {"device", subject.device},
          {"settings", settings},
          {"state", or_null(subject.state)},
          {"cache",
           subject.cache.empty()
               ? Json()
               : Json{{"path", subject.cache}, {"hit", or_null(subject.cache_hit)}, {"bytes", subject.cache_bytes}}}};
}

void to_json(Json& json, const TensorInfo& tensor) {
  Json shape = Json::array();
  Json names = Json::array();
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    shape.push_back(tensor.shape[axis] == open_size ? Json() : Json(tensor.shape[axis]));
    names.push_back(axis < tensor.dim_names.size() ? or_null(tensor.dim_names[axis]) : Json());
  }
  json = {{"name", tensor.name},
          {"dtype", to_string(tensor.dtype)},
          {"shape", tensor.rank_known ? shape : Json()},
          {"dim_names", tensor.rank_known ? names : Json()},
          {"quantization", nullptr}};
  if (const auto& quantization = tensor.quantization) {
    json["quantization"] = {{"scales", quantization->scales},
                            {"zero_points", quantization->zero_points},
                            {"axis", quantization->scales.size() > 1 ? Json(quantization->axis) : Json()}};
  }
}

void to_json(Json& json, const TensorRecord& tensor) {
  json = tensor.info;
  if (!tensor.source.empty()) json["source"] = tensor.source;
}

void to_json(Json& json, const Latency& latency) {
  Json percentiles = Json::object();
  Json rough = Json::array();
  for (const Percentile& percentile : latency.percentiles) {
    const std::string key = format("{}", percentile.percent);
    percentiles[key] = percentile.ms;
    if (percentile.rough) rough.push_back(key);
  }
  json = {{"timed", to_string(latency.timed)},
          {"runs", latency.runs},
          {"processes", latency.process_medians_ms.size()},
          {"converged", latency.converged},
          {"median_ms", latency.median_ms},
          {"median_interval_ms", or_null(latency.median_interval_ms)},
          {"mean_ms", latency.mean_ms},
          {"stddev_ms", or_null(latency.stddev_ms)},
          {"min_ms", latency.min_ms},
          {"max_ms", latency.max_ms},
          {"percentiles_ms", percentiles},
          {"rough_percentiles", rough},
          {"median_launch_ms", latency.median_launch_ms},
          {"mean_cpu_ms", latency.mean_cpu_ms},
          {"process_medians_ms", latency.process_medians_ms},
          {"histogram", {{"high_ms", latency.histogram.high_ms}, {"counts", latency.histogram.counts}}}};
  for (const Stretch& runs : latency.series) {
    json["series"].push_back({{"process", runs.process},
                              {"runs", runs.runs},
                              {"min_ms", runs.min_ms},
                              {"mean_ms", runs.mean_ms},
                              {"max_ms", runs.max_ms}});
  }
}

void to_json(Json& json, const LoadRecord& load) {
  json = {{"total_ms", load.total_ms},   {"phases_ms", as_object(load.phases_ms)}, {"first_run_ms", load.first_run_ms},
          {"unload_ms", load.unload_ms}, {"ranges_ms", as_object(load.ranges_ms)}, {"cold", load.cold}};
}

void to_json(Json& json, const Memory& memory) {
  json = {{"peak_bytes", memory.peak_bytes},
          {"steady_bytes", memory.steady_bytes},
          {"model_bytes", memory.model_bytes},
          {"phases_bytes", as_object(memory.phases_bytes)}};
}

void to_json(Json& json, const Traffic& traffic) {
  json = {{"offered_per_s", traffic.offered_per_s},
          {"achieved_per_s", traffic.achieved_per_s},
          {"utilisation", traffic.utilisation},
          {"unserved", traffic.unserved},
          {"held", traffic.held},
          {"service", traffic.service},
          {"queue", traffic.queue}};
}

void to_json(Json& json, const Score& score) { json = {{"correct", score.correct}, {"total", score.total}}; }

void to_json(Json& json, const OutputCheck& output) {
  json = {{"name", output.name},
          {"passed", output.passed},
          {"expected_name", or_null(output.expected_name)},
          {"matched_by", or_null(output.matched_by)},
          {"problem", or_null(output.problem)},
          {"rtol", output.tolerance.rtol},
          {"atol", output.tolerance.atol},
          {"elements", output.elements},
          {"mismatches", output.mismatches},
          {"reordered", output.reordered},
          {"max_abs_error", output.max_abs ? Json(output.max_abs->error) : Json()},
          {"max_abs_error_at", element_json(output.max_abs)},
          {"max_rel_error", output.max_rel ? Json(output.max_rel->error) : Json()},
          {"max_rel_error_at", element_json(output.max_rel)},
          {"cosine", or_null(output.cosine)},
          {"mean_bias", or_null(output.mean_bias)}};
}

void to_json(Json& json, const CaseCheck& check) {
  json = {{"name", check.name},
          {"passed", check.passed},
          {"outputs", check.outputs},
          {"cosine", or_null(check.cosine)},
          {"mean_bias", or_null(check.mean_bias)},
          {"label", or_null(check.label)},
          {"predicted", or_null(check.predicted)}};
}

void to_json(Json& json, const RequirementCheck& check) {
  json = {{"requirement", check.text}, {"value", check.value}, {"passed", check.passed}};
}

void to_json(Json& json, const CheckSummary& summary) {
  json = {{"passed", summary.passed},
          {"total_cases", summary.cases},
          {"failed_cases", summary.failed_cases},
          {"worst_case", or_null(summary.worst_case)},
          {"outputs", summary.outputs},
          {"requirements", summary.requirements},
          {"ignored", summary.ignored},
          {"scores", or_null(summary.scores)}};
  if (summary.top1) json["top1"] = *summary.top1;
  if (summary.top5) json["top5"] = *summary.top5;
  if (summary.top1_agreement) json["top1_agreement"] = *summary.top1_agreement;
}

}  // namespace inferometer
