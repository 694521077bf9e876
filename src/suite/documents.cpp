#include "suite/documents.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "core/text.hpp"
#include "measure/host.hpp"
#include "result/outcome.hpp"
#include "views/rows.hpp"

namespace inferometer::suite {
namespace {

Equipment equipment_of(const Host& host) {
  Equipment equipment;
  if (host.allowed_cpus.empty()) return equipment;
  equipment.cpus = format("{} {}: {} of {}", host.architecture, host.cpu_model, host.usable_cpus, host.allowed_cpus);
  for (const LoadedLibrary& library : host.libraries) equipment.libraries[library.path] = library.digest;
  return equipment;
}

}  // namespace

bool Equipment::is_still_on(const Equipment& machine) const {
  return cpus == machine.cpus && std::ranges::all_of(libraries, [&](const auto& library) {
           const auto found = machine.libraries.find(library.first);
           return found != machine.libraries.end() && found->second == library.second;
         });
}

std::string to_text(const Record& record) {
  Json json(Json::Kind::object);
  json.add("job", Json(record.fingerprint.job));
  json.add("runtimes", Json(record.fingerprint.runtimes.value_or("")));
  if (const auto& outcome = record.outcome) {
    json.add("exit_code", Json(std::int64_t{outcome->exit_code}));
    json.add("summary", Json(outcome->summary));
    json.add("bytes", Json(static_cast<std::int64_t>(record.result_bytes)));
    json.add("cpus", Json(record.equipment.cpus));
    Json& libraries = json.add("libraries", Json(Json::Kind::object));
    for (const auto& [path, digest] : record.equipment.libraries) libraries.add(path, Json(digest));
  }
  return inferometer::to_text(json) + '\n';
}

std::optional<Record> parse_record(std::string_view text) try {
  const Json json = parse_json(text);
  Record record{.fingerprint = {json["job"].text(), json["runtimes"].text()}};
  const Json* code = json.find("exit_code");
  if (code == nullptr || code->count() > undecided) return record;
  record.outcome = JobOutcome{static_cast<ExitCode>(code->count()), json["summary"].text()};
  record.result_bytes = json["bytes"].count();
  if (json.find("cpus") == nullptr) return record;  // the first release kept no equipment
  record.equipment.cpus = json["cpus"].text();
  for (const Json& library : json["libraries"].fields()) record.equipment.libraries[library.key()] = library.text();
  return record;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<JobOutcome> read_outcome(const fs::path& result) { return read_record(result, {}).outcome; }

Record read_record(const fs::path& file, Fingerprint fingerprint) try {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return {std::move(fingerprint)};
  const Result result = read_result(file);
  return {fingerprint, JobOutcome{exit_code_of(result), summary_of(result)}, fs::file_size(file),
          equipment_of(result.host)};
} catch (const Error&) {
  return {std::move(fingerprint)};
}

std::optional<Machine> machine_of(const Result& result) {
  const auto* listing = result.as<RuntimesResult>();
  if (listing == nullptr) return std::nullopt;
  Machine machine{.equipment = equipment_of(result.host)};
  for (const RuntimeRecord& each : listing->runtimes) {
    machine.versions[each.name] = each.installed ? each.version : "absent";
    if (each.installed) machine.versions[format("{}=={}", each.name, each.version)] = "usual";
    for (const RuntimeRelease& other : each.releases)
      machine.versions[format("{}=={}", each.name, other.version)] += other.package;
  }
  return machine;
}

Machine local_machine(std::span<const std::string> libraries) {
  Host host = describe_host();
  add_libraries(host, libraries);
  return {.equipment = equipment_of(host)};
}

}  // namespace inferometer::suite
