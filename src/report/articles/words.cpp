#include "report/articles/words.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/text_page.hpp"

namespace inferometer {
namespace {

std::string describe_value(const Node& value) {
  return value.kind() == Node::Kind::number ? format("{}", value.number()) : value.text();
}

}  // namespace

std::optional<Interval> find_interval(const Node& record, std::string_view key) {
  const Node* ends = record.find(key);
  if (ends == nullptr || ends->item(0).kind() == Node::Kind::null || ends->item(1).kind() == Node::Kind::null)
    return {};
  return Interval{ends->item(0).number(), ends->item(1).number()};
}

const Node& setting_in_force(const Node& subject, std::string_view name) {
  const Node& setting = subject["settings"][name];
  return setting[setting.has("effective") ? "effective" : "requested"];
}

std::vector<Notice> notices_of(const Node& result) {
  std::vector<Notice> all;
  for (const Node& each : result["notices"].items())
    all.emplace_back(Notice{each["code"].text(), each["message"].text()});
  return all;
}

std::string name_subject(const Node& subject) {
  const std::string& label = subject["label"].text();
  const std::size_t last = label.substr(0, label.find('@')).find_last_not_of('/');
  const std::size_t start = last == std::string::npos ? 0 : label.rfind('/', last) + 1;
  return format("{} on {}", label.substr(start), subject["runtime"]["name"].text());
}

std::string describe_settings(const Node& subject) {
  const Node& runtime = subject["runtime"];
  return format("{}, {}, {}, {}", trim(runtime["name"].text() + " " + runtime.text("version")),
                subject["device"].text(), count_of(setting_in_force(subject, "threads").count(), "thread"),
                setting_in_force(subject, "precision").text());
}

std::string describe_type(const Node& tensor) {
  const std::span<const Node> names = tensor.items("dim_names");
  std::vector<std::string> sizes;
  for (const Node& size : tensor.items("shape")) {
    const bool named = sizes.size() < names.size() && names[sizes.size()].kind() == Node::Kind::text;
    sizes.push_back(size.kind() != Node::Kind::null ? std::to_string(size.count())
                    : named                         ? names[sizes.size()].text()
                                                    : "?");
  }
  const std::string_view name = tensor["dtype"].text();
  const auto dtype = find_dtype(name);
  return format("{}[{}]", dtype ? traits(*dtype).short_name : name, tensor.has("shape") ? join(sizes, ",") : "...");
}

TensorLine line_of(const Node& tensor) {
  return {tensor["name"].text(), describe_type(tensor) + (tensor.has("source") ? ", " + tensor["source"].text() : "")};
}

std::string_view describe_timed(const Node& latency) {
  return latency["timed"].text() == "compute" ? "compute only" : "end to end";
}

std::string describe_bound(const Node& bound) {
  return format("p{} within {}", bound["percent"].number(), format_ms(bound["ms"].number()));
}

std::string describe_time(std::string_view started) {
  if (started.size() != std::string_view("2026-03-01T09:30:00Z").size() || !started.ends_with('Z')) {
    return std::string(started);
  }
  return format("{} {} UTC", started.substr(0, 10), started.substr(11, 8));
}

std::string describe_provenance(const Node& result, std::string_view verb) {
  const Node& host = result["host"];
  return format("{} on {} ({}, {}) at {}, by inferometer {}.", verb, host["name"].text(),
                host[host.has("cpu_model") ? "cpu_model" : "architecture"].text(),
                count_of(host["usable_cpus"].count(), "usable CPU"),
                result.has("started") ? describe_time(result["started"].text()) : "an unrecorded time",
                result["version"].text());
}

Cell count_cell(std::uint64_t count) { return {std::to_string(count), static_cast<double>(count)}; }

Cell time_cell(std::optional<double> ms) { return ms ? Cell(format_ms(*ms), *ms) : Cell(); }

Cell bytes_cell(std::optional<double> bytes) { return bytes ? Cell(format_bytes(*bytes), *bytes) : Cell(); }

Cell rate_cell(std::optional<double> per_s) { return per_s ? Cell(format_number(*per_s) + "/s", *per_s) : Cell(); }

Cell share_cell(std::optional<double> fraction) {
  return fraction ? Cell(format("{:.1f}%", *fraction * 100), *fraction) : Cell();
}

Cell number_cell(std::optional<double> value, int digits) {
  return value ? Cell(format("{:.{}g}", *value, digits), *value) : Cell();
}

Cell score_cell(const Node& score) {
  const Score counts{score["correct"].count(), score["total"].count()};
  return counts.total == 0 ? Cell() : Cell(describe_score(counts), counts.fraction());
}

Cell outcome_cell(bool succeeded, std::string_view yes, std::string_view no) {
  return {std::string(succeeded ? yes : no), succeeded ? Tone::good : Tone::bad};
}

void add_setup(Article& article, const Node& subject, std::span<const Node> inputs) {
  article.remarks.push_back(describe_settings(subject));
  add_tensors(article, "input", inputs);
  if (subject.has("state"))
    article.remarks.push_back(format("The state is {}.", describe_state(subject["state"].text())));
}

void add_tensors(Article& article, std::string_view role, std::span<const Node> tensors) {
  std::vector<TensorLine> lines;
  std::ranges::transform(tensors, std::back_inserter(lines), line_of);
  for (const std::string& line : describe_like_tensors(lines)) article.remarks.push_back(format("{} {}", role, line));
}

std::string_view describe_state(std::string_view state) {
  return state == "keep" ? "kept from run to run, as in a stream" : "reset before each run, outside the clock";
}

Grid subject_grid(const Node& subject) {
  Grid grid{.title = "Model and settings", .header = {"setting", "asked for", "read back"}, .brief_rows = 0};
  for (const Node& file : subject["model"]["files"].items()) {
    grid.rows.push_back({file["role"].text(), file["path"].text(), file["digest"].text()});
  }
  if (subject["model"].has("entry")) grid.rows.push_back({"entry", subject["model"]["entry"].text()});
  for (const Node& setting : subject["settings"].fields()) {
    grid.rows.push_back({setting.key(), describe_value(setting["requested"]),
                         setting.has("effective") ? describe_value(setting["effective"]) : ""});
  }
  return grid;
}

std::string describe_interval(const Node& latency) {
  const auto interval = find_interval(latency, "median_interval_ms");
  return interval ? format("{} to {}", format_ms_like(interval->low, interval->high), format_ms(interval->high)) : "";
}

}  // namespace inferometer
