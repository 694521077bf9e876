#include "report/rows.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/articles/words.hpp"
#include "report/comparison.hpp"

namespace inferometer {
namespace {

void put(Node& row, std::string_view column, std::string text) {
  if (!text.empty()) row.add(column, Node(std::move(text)));
}

void put(Node& row, std::string_view column, std::optional<double> number) {
  if (number) row.add(column, Node(*number));
}

Node common_row(const Document& document, const std::string& name) {
  const Node& result = document.root;
  const Node& host = result["host"];
  Node row(Node::Kind::object);
  put(row, "result", name);
  put(row, "file", document.file.string());
  put(row, "command", document.command);
  put(row, "status", std::string(status_name(exit_code_of(document))));
  put(row, "started", result.text("started"));
  put(row, "host", host["name"].text());
  put(row, "cpu_model", host[host.has("cpu_model") ? "cpu_model" : "architecture"].text());
  Node& codes = row.add("notices", Node(Node::Kind::list));
  for (const Notice& notice : notices_of(result)) {
    if (std::ranges::count(codes.texts(), notice.code) == 0) codes.add(Node(notice.code));
  }
  return row;
}

/// What a result, or an entry of one, holds of the records that all commands share.
void put_records(Node& row, const Node& record) {
  if (const Node* error = record.find("error")) put(row, "error", (*error)["message"].text());
  if (const Node* subject = record.find("subject")) {
    put(row, "subject", (*subject)["label"].text());
    put(row, "runtime", (*subject)["runtime"]["name"].text());
    put(row, "runtime_version", (*subject)["runtime"].text("version"));
    put(row, "device", (*subject)["device"].text());
    put(row, "threads", setting_in_force(*subject, "threads").number());
    put(row, "precision", setting_in_force(*subject, "precision").text());
  }
  if (const Node* latency = record.find("latency")) {
    put(row, "timed", (*latency)["timed"].text());
    for (const char* key : {"runs", "median_ms", "mean_ms"}) put(row, key, (*latency)[key].number());
    if (const auto interval = find_interval(*latency, "median_interval_ms")) {
      put(row, "median_low_ms", interval->low);
      put(row, "median_high_ms", interval->high);
    }
    put(row, "p90_ms", (*latency)["percentiles_ms"].number("90"));
    put(row, "p99_ms", (*latency)["percentiles_ms"].number("99"));
  }
  if (const Node* load = record.find("load")) {
    put(row, "load_ms", load->number("total_ms"));
    put(row, "first_run_ms", load->number("first_run_ms"));
  }
  if (const Node* memory = record.find("memory")) put(row, "peak_bytes", memory->number("peak_bytes"));
  if (const Node* traffic = record.find("traffic")) put(row, "offered_per_s", traffic->number("offered_per_s"));
  for (const char* key : {"runs_per_s", "rate_per_s"}) put(row, key, record.number(key));
  const Node& check = record.has("check") ? record["check"] : record;
  if (const Node* top1 = check.find("top1")) put(row, "top1", score_cell(*top1).order);
}

std::string check_finding(const Node& summary) {
  const std::uint64_t total = summary["total_cases"].count();
  const std::uint64_t failed = summary["failed_cases"].count();
  if (failed != 0) return format("wrong in {} of {}", failed, count_of(total, "case"));
  if (!summary["passed"].flag()) return "a requirement is not met";
  return summary.has("top1") ? "top-1 " + score_cell(summary["top1"]).text : "passed " + count_of(total, "case");
}

/// Whatever makes this median another kind of figure than the next row's is said beside it.
std::string run_finding(const Node& result) {
  if (!result.has("latency")) return check_finding(result["check"]);
  std::vector<std::string> parts;
  if (result.has("check") && !result["check"]["passed"].flag()) parts.push_back(check_finding(result["check"]));
  if (result.has("steering")) parts.emplace_back("for generated values that decide the work");
  if (const Node* traffic = result.find("traffic")) {
    parts.push_back(format("{} {}, waiting included", (*traffic)["held"].flag() ? "at" : "overloaded at",
                           rate_cell(traffic->number("offered_per_s")).text));
  } else if (const auto rate = result.number("runs_per_s")) {
    parts.push_back(format_number(*rate) + " runs/s");
  }
  if (const std::size_t count = result.items("instances").size(); count > 1)
    parts.push_back(count_of(count, "instance"));
  if (result["latency"]["timed"].text() != "compute") parts.emplace_back(describe_timed(result["latency"]));
  return join(parts);
}

std::string profile_finding(const Node& profile) {
  const std::span<const Node> types = profile["types"].items();
  const auto top = std::ranges::max_element(types, {}, [](const Node& type) { return type["mean_ms"].number(); });
  return top == types.end() ? "" : format("{} in {}", share_cell(top->number("share")).text, (*top)["type"].text());
}

std::string finding_of(const std::string& command, const Node& result) {
  if (result.has("error")) return "";
  if (command == "run") return run_finding(result);
  if (command == "check") return check_finding(result);
  if (command == "profile") return profile_finding(result);
  if (command == "inspect") return format("{}; runs on {}", result["format"].text(), join(result["runtimes"].texts()));
  if (command == "capacity") {
    const auto rate = result.number("rate_per_s");
    return format("{} with {}", rate > 0 ? rate_cell(rate).text : "no rate", describe_bound(result["bound"]));
  }
  const auto is_installed = [](const Node& runtime) { return runtime["installed"].flag(); };
  return format("{} installed", std::ranges::count_if(result["runtimes"].items(), is_installed));
}

void put_entry(Node& row, const Node& result, std::size_t index) {
  const Node& entry = result["entries"].item(index);
  put_records(row, entry);
  put(row, "baseline", result["entries"].item(entry["baseline"].count())["subject"]["label"].text());
  for (const char* key : {"speed", "gate", "stage"}) put(row, key, entry.text(key));
  if (result.has("best")) row.add("best", Node(result["best"].count() == index));
  std::string finding = describe_entry_speed(entry);
  if (!entry.has("error")) {
    put(row, "ratio", entry_ratio(entry));
    if (const auto interval = find_interval(entry, "ratio_interval"); interval && entry_ratio(entry)) {
      put(row, "ratio_low", interval->low);
      put(row, "ratio_high", interval->high);
    }
    const std::string& verdict = entry["agreement"]["verdict"].text();
    put(row, "agreement", verdict);
    if (entry_ratio(entry) && entry["speed"].text() != "baseline") finding += ", ratio " + describe_entry_ratio(entry);
    if (verdict != "agree") finding = format("outputs {}; {}", verdict, finding);
    if (entry["latency"]["timed"].text() != "compute") finding += format(", {}", describe_timed(entry["latency"]));
  }
  put(row, "finding", finding);
}

}  // namespace

std::span<const std::string_view> row_columns() {
  static constexpr auto columns = std::to_array<std::string_view>(
      {"result",       "command",    "status",    "subject",    "runtime",       "runtime_version", "device",
       "threads",      "precision",  "timed",     "runs",       "median_ms",     "median_low_ms",   "median_high_ms",
       "mean_ms",      "p90_ms",     "p99_ms",    "runs_per_s", "offered_per_s", "rate_per_s",      "load_ms",
       "first_run_ms", "peak_bytes", "top1",      "baseline",   "ratio",         "ratio_low",       "ratio_high",
       "speed",        "agreement",  "gate",      "stage",      "best",          "finding",         "notices",
       "error",        "host",       "cpu_model", "started",    "file"});
  return columns;
}

std::vector<Node> rows_of(const Document& document, const std::string& name) {
  const Node& result = document.root;
  const Node common = common_row(document, name);
  std::vector<Node> rows;
  if (!result.has("error") && (document.command == "compare" || document.command == "tune")) {
    for (std::size_t i = 0; i < result["entries"].items().size(); ++i) put_entry(rows.emplace_back(common), result, i);
    return rows;
  }
  const auto add = [&](const Node& record) {
    Node& row = rows.emplace_back(common);
    put_records(row, record);
    put(row, "finding", finding_of(document.command, record));
  };
  add(result);
  for (const Node& other : result.items("others")) add(other);
  if (const auto files = result.items("files"); !files.empty()) put(rows[0], "subject", files[0]["path"].text());
  return rows;
}

std::string summary_of(const Document& document) {
  const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
  const Node& result = document.root;
  if (result.has("error")) return first_line(result["error"]["message"].text());
  if (result.has("latency")) {
    const std::string median = "median " + format_ms(result["latency"]["median_ms"].number());
    const std::string finding = run_finding(result);
    return finding.empty() ? median : format("{}, {}", median, finding);
  }
  if (document.command != "compare" && document.command != "tune") return finding_of(document.command, result);
  for (const Node& entry : result["entries"].items()) {
    if (entry.has("error") && document.command == "compare") return first_line(entry["error"]["message"].text());
  }
  return first_line(result["conclusion"].text());
}

Node missing_row(const Node& job, const std::string& name, const std::string& reason) {
  Node row(Node::Kind::object);
  put(row, "result", name);
  put(row, "command", job.text("command"));
  put(row, "status", "missing");
  put(row, "error", reason);
  return row;
}

}  // namespace inferometer
