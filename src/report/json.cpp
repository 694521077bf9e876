#include <chrono>
#include <cmath>
#include <ctime>

#include "core/text.hpp"
#include "inferometer/version.hpp"
#include "report/json_records.hpp"
#include "report/report.hpp"
#include "report/rows.hpp"

namespace inferometer {
namespace {

/// A process carries out one command, so this is when that began.
const auto program_start = std::chrono::system_clock::now();

/// Names in a model need not be UTF-8, but JSON must. The library leaves DEL and the C1 controls, which a terminal
/// obeys.
std::string dump(const Json& json, int indent) {
  std::string text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (text.find_first_of("\x7f\xc2") == std::string::npos) return text;
  for (int code = 0x80; code < 0xa0; ++code) {
    text = replaced(text, std::string{'\xc2', static_cast<char>(code)}, format("\\u{:04x}", code));
  }
  return replaced(text, "\x7f", "\\u007f");
}

Json json_fields(const Failure& failure) { return {{"error", failure}}; }

Json json_fields(const ReceivedResult& /*result*/) { return {}; }

Json json_fields(const InspectResult& result) {
  Json files = Json::array();
  for (const auto& [role, path] : result.files) files.push_back({{"role", role}, {"path", path}});
  Json entries = Json::array();
  for (const EntryRecord& entry : result.entries) {
    entries.push_back({{"name", or_null(entry.name)}, {"inputs", entry.inputs}, {"outputs", entry.outputs}});
  }
  return {{"format", result.format},
          {"files", files},
          {"runtimes", result.runtimes},
          {"inputs", entries.empty() ? Json() : entries[0]["inputs"]},
          {"outputs", entries.empty() ? Json() : entries[0]["outputs"]},
          {"entries", entries},
          {"embedded_cases", result.embedded_cases}};
}

Json json_fields(const RuntimesResult& result) {
  Json runtimes = Json::array();
  for (const RuntimeRecord& runtime : result.runtimes) {
    Json options = Json::array();
    for (const OptionRecord& option : runtime.options) {
      options.push_back({{"name", option.name},
                         {"values", option.values},
                         {"default", option.values.front()},
                         {"help", option.help},
                         {"worth_tuning", option.worth_tuning}});
    }
    runtimes.push_back({{"name", runtime.name},
                        {"installed", runtime.installed},
                        {"version", or_null(runtime.version)},
                        {"library", or_null(runtime.library)},
                        {"devices", runtime.devices},
                        {"supported_devices", runtime.supported_devices},
                        {"tried_devices", runtime.tried_devices},
                        {"formats", runtime.formats},
                        {"precisions", runtime.precisions},
                        {"uses_cache", runtime.uses_cache},
                        {"options", options}});
  }
  return {{"runtimes", runtimes}};
}

Json json_fields(const CheckResult& result) { return {{"subject", result.subject}, {"inputs", result.inputs}}; }

Json cell_json(const Node* cell) {
  switch (cell == nullptr ? Node::Kind::null : cell->kind()) {
    case Node::Kind::null: return nullptr;
    case Node::Kind::flag: return cell->flag();
    case Node::Kind::text: return cell->text();
    case Node::Kind::number: {
      const double number = cell->number();
      return number == std::trunc(number) && std::abs(number) < 0x1p53 ? Json(std::llround(number)) : Json(number);
    }
    default: return cell->texts();
  }
}

Json json_fields(const Presentation& result) {
  Json rows = Json::array();
  for (const Node& row : result.rows) {
    Json& cells = rows.emplace_back();
    for (const std::string_view column : row_columns()) cells[std::string(column)] = cell_json(row.find(column));
  }
  return {{"rows", std::move(rows)}};
}

std::string utc_text(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour,
                utc.tm_min, utc.tm_sec);
}

/// All but the cases of a `check`.
Json document_json(const Report& report) {
  Json document{{"schema", format("inferometer.{}/1", report.command)},
                {"version", version()},
                {"started", utc_text(program_start)}};
  document.update(std::visit([](const auto& result) { return json_fields(result); }, report.result));
  if (const auto* check = std::get_if<CheckResult>(&report.result)) {
    document.update(report.command == "check" ? Json(check->summary) : Json{{"check", check->summary}});
  }
  document["host"] = report.host;
  document["notices"] = report.notices();
  return document;
}

const CaseLog* logged_cases(const Report& report) {
  const auto* check = std::get_if<CheckResult>(&report.result);
  return check != nullptr && report.command == "check" ? &check->cases : nullptr;
}

/// The cases follow the rest of the document, one to a line, and are never all in memory.
void write_pieces(const Report& report, const std::function<void(std::string_view)>& write) {
  if (const auto* received = std::get_if<ReceivedResult>(&report.result)) return write(received->json);
  std::string text = dump(document_json(report), 2);
  const CaseLog* cases = logged_cases(report);
  if (cases == nullptr) return write(text + '\n');
  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"cases\": [");
  const char* separator = "\n    ";
  cases->for_each([&](const CaseCheck& each) {
    (text += std::exchange(separator, ",\n    ")) += dump(each, -1);
    if (text.size() > 1 << 16) write(std::exchange(text, {}));
  });
  write(text + "\n  ]\n}\n");
}

}  // namespace

void write_json(const Report& report, OutputFile& file) {
  write_pieces(report, [&](std::string_view piece) { file.write(piece); });
}

std::string to_json_text(const Report& report) {
  std::string text;
  write_pieces(report, [&](std::string_view piece) { text += piece; });
  return text;
}

Document to_document(const Report& report) {
  const CaseLog* cases = logged_cases(report);
  if (cases == nullptr) return parse_document(to_json_text(report));
  Document document = parse_document(dump(document_json(report), -1));
  document.for_each_case = [log = *cases](const CaseVisitor& visit) {
    log.for_each([&](const CaseCheck& each) { visit(parse_json(dump(each, -1))); });
  };
  return document;
}

}  // namespace inferometer
