#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/articles/articles.hpp"
#include "report/articles/words.hpp"
#include "report/comparison.hpp"

namespace inferometer {
namespace {

/// The runtime is named too where the entries' runtimes differ and the label does not tell.
std::vector<std::string> strip_labels(std::span<const Node> entries) {
  std::set<std::string> runtimes;
  for (const Node& entry : entries) runtimes.insert(entry["subject"]["runtime"]["name"].text());
  std::vector<std::string> labels;
  for (const Node& entry : entries) {
    const Node& subject = entry["subject"];
    const std::string& label = subject["label"].text();
    const bool tells = runtimes.size() == 1 || label.find(subject["runtime"]["name"].text()) != std::string::npos;
    labels.push_back(tells ? label : format("{} on {}", label, subject["runtime"]["name"].text()));
  }
  return labels;
}

StripChart ratio_chart(const Node& result, const std::vector<std::string>& labels) {
  const double margin = result["margin"].number();
  StripChart chart{
      .title = "Time against the baseline",
      .caption =
          format("Left is faster. Each dot is a ratio of {}, and its line the {:.4g}% interval. Within the shaded "
                 "margin of {:.3g}%, a difference does not count.",
                 result["statistic"].text(), result["confidence"].number() * 100, margin * 100),
      .axis = {"Time", "× the baseline's"},
      .band = Interval{1 - margin, 1 + margin}};
  for (const Node& entry : result["entries"].items()) {
    Strip strip{.label = labels[chart.strips.size()], .text = describe_entry_speed(entry), .tone = entry_tone(entry)};
    if (!entry.has("error")) {
      strip.value = entry_ratio(entry);
      if (strip.value) strip.range = find_interval(entry, "ratio_interval");
      if (strip.value) strip.text = format("{} {}", describe_entry_ratio(entry), strip.text);
      const std::string& verdict = entry["agreement"]["verdict"].text();
      if (verdict != "agree") strip.text += verdict == "differ" ? "; outputs differ" : "; outputs not comparable";
    }
    chart.strips.push_back(std::move(strip));
  }
  return chart;
}

StripChart spread_chart(std::span<const Node> entries, const std::vector<std::string>& labels) {
  StripChart chart{.title = "Latency distribution",
                   .caption =
                       "Each dot is a median. The thick line holds the middle 80% of the runs, and the thin one "
                       "goes on to the 99th percentile.",
                   .axis = {"Latency", "ms"}};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].has("error")) continue;
    const Node& percentiles = entries[i]["latency"]["percentiles_ms"];
    const double median = entries[i]["latency"]["median_ms"].number();
    const double tail = percentiles["99"].number();
    const bool rough = std::ranges::count(entries[i]["latency"]["rough_percentiles"].texts(), "99") != 0;
    chart.strips.push_back({.label = labels[i],
                            .text = format("{}, p99 {}{}", format_ms(median), rough ? "about " : "", format_ms(tail)),
                            .value = median,
                            .range = Interval{percentiles["10"].number(), percentiles["90"].number()},
                            .tail = tail});
  }
  return chart;
}

Article entry_article(const Node& entry, const std::string& label) {
  Article article{.title = label};
  if (entry.has("error")) {
    article.verdict = "Failed";
    article.tone = Tone::bad;
    article.remarks.push_back(entry["error"]["message"].text());
    return article;
  }
  add_latency_plots(article, entry["latency"]);
  add_setup(article, entry["subject"], entry["inputs"].items());
  article.grids.push_back(subject_grid(entry["subject"]));
  return article;
}

}  // namespace

Article comparison_article(const Node& result) {
  const std::span<const Node> entries = result["entries"].items();
  const std::vector<std::string> labels = strip_labels(entries);
  Article article{.title = format("{} {}", result.has("best") ? "Search among" : "Comparison of",
                                  count_of(entries.size(), "subject")),
                  .conclusion = result["conclusion"].text(),
                  .charts = {ratio_chart(result, labels), spread_chart(entries, labels)},
                  .grids = {comparison_grid(result)},
                  .remarks = comparison_remarks(result),
                  .best_command = result.text("command"),
                  .parts_title = "Each subject"};
  if (is_sweep(entries)) article.charts.erase(article.charts.begin());
  if (const std::string gate = result.text("gate"); !gate.empty()) {
    article.verdict = "Gate: " + gate;
    article.tone = gate == "pass" ? Tone::good : gate == "fail" ? Tone::bad : Tone::unsure;
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    article.parts.push_back(entry_article(entries[i], labels[i]));
    article.grids[0].rows[i][1].part = i;
  }
  return article;
}

}  // namespace inferometer
