#include "report/comparison.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/articles/words.hpp"
#include "report/text_page.hpp"

namespace inferometer {
namespace {

bool is_baseline(const Node& entry) { return entry.text("speed") == "baseline"; }
bool agrees(const Node& entry) { return entry["agreement"]["verdict"].text() == "agree"; }
/// `tune` did not measure it in full.
bool was_dropped(const Node& entry) { return entry.text("stage") == "screened" || entry.text("stage") == "final"; }

bool shows_ratio(const Node& entry) { return entry.has("ratio") && (is_baseline(entry) || !was_dropped(entry)); }

/// Whether --ignore-output left nothing to compare.
bool is_unjudged(const Node& entry) {
  const Node& agreement = entry["agreement"];
  return !agreement.items("ignored").empty() && agreement.items("outputs").empty() && !agrees(entry);
}

bool passed_gate(const Node& entry) { return entry.text("gate") == "pass"; }

bool has_worse_tail(const Node& entry) {
  return entry["speed"].text() != "slower" && entry.has("slow_runs") && entry["slow_runs"]["worse"].flag();
}

Tone speed_tone(const Node& entry) {
  if (is_baseline(entry) || was_dropped(entry)) return Tone::plain;
  const std::string& speed = entry["speed"].text();
  if (speed == "slower") return Tone::bad;
  if ((speed == "inconclusive" && !passed_gate(entry)) || has_worse_tail(entry)) return Tone::unsure;
  return speed == "faster" ? Tone::good : Tone::plain;
}

/// How far apart two indices are says nothing where only their order differs.
std::string describe_error(const Node& agreement) {
  std::optional<double> largest;
  bool reordered = false;
  for (const Node& output : agreement["outputs"].items()) {
    const bool is_reordered = output.has("reordered") && output["reordered"].flag();
    reordered |= is_reordered;
    if (!is_reordered) largest = std::max(largest, output.number("max_abs_error"));
  }
  const bool tells = largest && (*largest != 0 || agreement["verdict"].text() == "agree");
  return (reordered ? ", another order" : "") + (tells ? format(", max error {:.2g}", *largest) : "");
}

Cell outputs_cell(const Node& entry) {
  if (is_baseline(entry)) return "";
  if (is_unjudged(entry)) return "ignored";
  const Node& agreement = entry["agreement"];
  std::string text = agreement["verdict"].text();
  if (text == "not-comparable") return {text, entry.text("gate") == "undecided" ? Tone::unsure : Tone::bad};
  text += describe_error(agreement);
  if (const Node* same = agreement.find("top1_agreement")) {
    text += format(", same top-1 {}/{}", (*same)["correct"].count(), (*same)["total"].count());
  }
  return {text, agrees(entry) ? Tone::plain : Tone::bad};
}

/// How its inputs and outputs were paired with the baseline's, unless that is plain.
void add_mapping(std::vector<std::string>& remarks, const Node& entry, const Node& baseline) {
  const std::span<const Node> inputs = entry["inputs"].items();
  const std::span<const Node> theirs = baseline.items("inputs");
  std::vector<TensorLine> own;
  for (const Node& input : inputs) {
    const auto is_alike = [&](const Node& other) { return input.text("source") == other.text("source"); };
    if (is_baseline(entry) || std::ranges::none_of(theirs, is_alike)) own.push_back(line_of(input));
  }
  for (const std::string& line : describe_like_tensors(own)) remarks.push_back("input " + line);
  for (const Node& pair : entry["agreement"].items("input_mapping")) {
    if (pair["matched_by"].text() == "name") continue;
    remarks.push_back(format("input {} is the baseline's {} (by {})", pair["input"].text(), pair["baseline"].text(),
                             pair["matched_by"].text()));
  }
  for (const Node& pair : entry["agreement"]["mapping"].items()) {
    if (pair["matched_by"].text() == "name") continue;
    remarks.push_back(format("output {} is the baseline's {} (by {})", pair["output"].text(), pair["baseline"].text(),
                             pair["matched_by"].text()));
  }
}

/// What the verdict on the outputs rests on, where the user chose that.
void add_criteria(std::vector<std::string>& remarks, const Node& entry) {
  const Node& agreement = entry["agreement"];
  if (is_baseline(entry)) return;
  if (agreement.has("scores") && agreement["outputs"].items().size() > 1) {
    remarks.push_back(format("top-1 is of the output {}", agreement["scores"].text()));
  }
  for (const Node& each : agreement.items("requirements")) {
    if (each["passed"].flag())
      remarks.push_back(format("{} is met: found {:.6g}", each["requirement"].text(), each["value"].number()));
  }
  if (!agreement.items("ignored").empty() && !is_unjudged(entry))
    remarks.push_back("not compared: " + join(agreement["ignored"].texts()));
}

/// How much of the work was timed, and so what could have been missed.
std::string describe_coverage(std::span<const Node> entries) {
  const auto is_measured = [](const Node& entry) {
    return !is_baseline(entry) && shows_ratio(entry) && entry.has("could_miss_one_in");
  };
  const Node* least = nullptr;
  for (const Node& entry : entries) {
    if (is_measured(entry) &&
        (least == nullptr || entry["could_miss_one_in"].count() < (*least)["could_miss_one_in"].count()))
      least = &entry;
  }
  if (least == nullptr) return "";
  const std::span<const Node> cases = least->items("cases");
  const auto timed = std::ranges::count_if(cases, [](const Node& each) { return each["rounds"].count() != 0; });
  const std::string sample =
      cases.size() < 2 ? ""
      : timed == std::ssize(cases)
          ? format("All {} cases were timed. ", timed)
          : format("{} of {} cases were timed; the intervals cover that sampling. ", timed, cases.size());
  if ((*least)["could_miss_one_in"].count() < 2) return sample + "There were too few runs to show slow ones.";
  return format("{}A slow run rarer than 1 in {} could have been missed.", sample,
                (*least)["could_miss_one_in"].count());
}

std::vector<std::string> remarks_on(const Node& entry, const Node& baseline) {
  if (entry.has("error")) return {entry["error"]["message"].text()};
  std::vector<std::string> remarks;
  if (!was_dropped(entry)) {
    add_mapping(remarks, entry, baseline);
    add_criteria(remarks, entry);
  }
  if (entry["agreement"].has("reason") && !is_unjudged(entry)) remarks.push_back(entry["agreement"]["reason"].text());
  if (entry.has("doubt") && !was_dropped(entry) && !passed_gate(entry)) remarks.push_back(entry["doubt"].text());
  if (has_worse_tail(entry) && !was_dropped(entry)) {
    const Node& slow = entry["slow_runs"];
    remarks.push_back(
        format("its mean time is {:.3f} times the baseline's, and it had the far slower run in {} of {} rounds, "
               "against {}",
               slow.number("mean_ratio").value_or(std::numeric_limits<double>::infinity()), slow["spikes"].count(),
               slow["rounds"].count(), slow["baseline_spikes"].count()));
  }
  return remarks;
}

}  // namespace

bool is_sweep(std::span<const Node> entries) {
  return entries.size() > 1 && std::ranges::all_of(entries, [&](const Node& entry) {
           return std::cmp_equal(entry["baseline"].count(), &entry - entries.data());
         });
}

std::optional<double> entry_ratio(const Node& entry) {
  return shows_ratio(entry) ? entry.number("ratio") : std::nullopt;
}

std::string describe_entry_ratio(const Node& entry) {
  const auto ratio = entry_ratio(entry);
  if (!ratio) return "";
  const auto number = [](double value) {
    return value >= 0.1 && value < 10 ? format("{:.3f}", value) : format_number(value);
  };
  const auto interval = find_interval(entry, "ratio_interval");
  if (is_baseline(entry) || !interval) return number(*ratio);
  return format("{} ({} to {})", number(*ratio), number(interval->low), number(interval->high));
}

std::string describe_entry_speed(const Node& entry) {
  if (entry.has("error")) return "failed";
  if (was_dropped(entry) && !is_baseline(entry)) return entry.text("stage") == "final" ? "finalist" : "screened";
  if (entry["speed"].text() == "inconclusive" && passed_gate(entry)) return "no slower";
  return entry["speed"].text() + (has_worse_tail(entry) ? ", worse tail" : "");
}

Tone entry_tone(const Node& entry) {
  return entry.has("error") || !(agrees(entry) || is_unjudged(entry)) ? Tone::bad : speed_tone(entry);
}

Grid comparison_grid(const Node& result) {
  const std::span<const Node> entries = result["entries"].items();
  Grid grid{
      .title = "Subjects",
      .header = {"#", "subject", "runtime", "median", "mean", "peak memory", "load", "ratio", "speed", "outputs"}};
  const bool sweep = is_sweep(entries);
  if (sweep)
    grid.header = {"#", "subject", "runtime", "median", "mean", "peak memory", "load", "median's 95% interval"};
  if (std::ranges::any_of(entries, [](const Node& entry) { return entry.has("top1"); })) {
    grid.header.emplace_back("top-1");
  }
  for (const Node& entry : entries) {
    const Node& subject = entry["subject"];
    std::vector<Cell> row{count_cell(grid.rows.size() + 1), subject["label"].text(), subject["runtime"]["name"].text()};
    if (entry.has("error")) {
      row.resize(sweep ? 7 : 8, "");
      row.emplace_back(describe_entry_speed(entry), Tone::bad);
    } else {
      row.insert(row.end(),
                 {time_cell(entry["latency"]["median_ms"].number()), time_cell(entry["latency"]["mean_ms"].number()),
                  bytes_cell(entry["memory"]["peak_bytes"].number()),
                  time_cell(entry.has("load") ? entry["load"].number("total_ms") : std::nullopt)});
      Cell ratio = describe_entry_ratio(entry);
      ratio.order = entry_ratio(entry);
      if (sweep) {
        row.emplace_back(describe_interval(entry["latency"]));
      } else {
        const bool won = result.has("best") && result["best"].count() == grid.rows.size();
        row.insert(row.end(), {ratio, Cell(describe_entry_speed(entry) + (won ? ", BEST" : ""), speed_tone(entry)),
                               outputs_cell(entry)});
      }
      if (const Node* top1 = entry.find("top1")) row.push_back(score_cell(*top1));
    }
    grid.rows.push_back(std::move(row));
  }
  return grid;
}

std::vector<std::string> comparison_remarks(const Node& result) {
  const std::span<const Node> entries = result["entries"].items();
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::int64_t>> rows;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (const std::string& text : remarks_on(entries[i], result["entries"].item(entries[i]["baseline"].count()))) {
      if (!rows.contains(text)) texts.push_back(text);
      const auto row = static_cast<std::int64_t>(i) + 1;
      if (rows[text].empty() || rows[text].back() != row) rows[text].push_back(row);
    }
  }
  std::vector<std::string> remarks;
  remarks.reserve(texts.size());
  for (const std::string& text : texts) remarks.push_back(format("{}: {}", join(rows[text]), text));
  const auto measured = std::ranges::find_if(entries, [](const Node& entry) { return !entry.has("error"); });
  if (measured == entries.end()) return remarks;
  const Node& latency = (*measured)["latency"];
  const std::string sets = count_of(latency["processes"].count(), "set");
  remarks.push_back(is_sweep(entries)
                        ? format("Medians are from {} of processes, {}.", sets, describe_timed(latency))
                        : format("Ratios are of {}, {}; {:.4g}% intervals from {} of processes; margin {:.3g}%.",
                                 result["statistic"].text(), describe_timed(latency),
                                 result["confidence"].number() * 100, sets, result["margin"].number() * 100));
  if (std::string coverage = describe_coverage(entries); !coverage.empty()) remarks.push_back(std::move(coverage));
  if (result.has("best") && entries.size() > 1) {
    remarks.emplace_back(
        "Only the rows with a ratio were measured in full. The other times are rough, and from other moments.");
  }
  return remarks;
}

void add_comparison(TextPage& page, const Node& result) {
  page.table(brief_table(comparison_grid(result)));
  page.line();
  for (const std::string& remark : comparison_remarks(result)) page.remark(remark);
  page.line();
  page.heading(result["conclusion"].text());
  if (result.has("gate")) page.heading(format("Gate: {}.", result["gate"].text()));
  if (result.has("best")) page.line("  " + result["command"].text());
}

}  // namespace inferometer
