#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "result/budgets.hpp"
#include "views/results/budgets.hpp"
#include "views/results/entry.hpp"
#include "views/results/generation.hpp"
#include "views/results/layers.hpp"
#include "views/results/results.hpp"
#include "views/results/sweep.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// Whether each subject has an input size of its own, so that there is no ratio or verdict to show.
bool is_sweep(std::span<const CompareEntry> entries) {
  const auto is_own_baseline = [&](const CompareEntry& entry) { return &entries[entry.baseline] == &entry; };
  return entries.size() > 1 && std::ranges::all_of(entries, is_own_baseline);
}

/// With its version, if another entry ran on another version of it.
std::string name_runtime(const LibraryRecord& runtime, std::span<const CompareEntry> entries) {
  const auto is_other_version = [&](const CompareEntry& each) {
    const LibraryRecord& other = each.subject.runtime;
    return other.name == runtime.name && !other.version.empty() && other.version != runtime.version;
  };
  const bool tells = !runtime.version.empty() && std::ranges::any_of(entries, is_other_version);
  return tells ? format("{} {}", runtime.name, std::string(runtime.version)) : runtime.name;
}

/// The runtime is named too where the entries' runtimes differ and the label does not tell.
std::string chart_label(const SubjectRecord& subject, std::span<const CompareEntry> entries) {
  const std::string runtime = name_runtime(subject.runtime, entries);
  const auto is_alike = [&](const CompareEntry& entry) {
    const LibraryRecord& other = entry.subject.runtime;
    return other.name.empty() || name_runtime(other, entries) == runtime;
  };
  const bool tells = runtime.empty() || std::ranges::all_of(entries, is_alike) ||
                     subject.label.find(replaced(runtime, " ", "==")) != std::string::npos;
  return tells ? subject.label : format("{} on {}", subject.label, runtime);
}

StripChart ratio_chart(const CompareResult& result) {
  StripChart chart{
      .title = "Time against the baseline",
      .caption =
          format("Left is faster. Each dot is a ratio of {}, and its line the {:.4g}% interval. Within the shaded "
                 "margin of {:.3g}%, a difference does not count.",
                 result.statistic, result.confidence * 100, result.margin * 100),
      .axis = {"Time", "× the baseline's"},
      .band = Interval{1 - result.margin, 1 + result.margin}};
  for (const CompareEntry& entry : result.entries) {
    Strip strip{.label = chart_label(entry.subject, result.entries),
                .text = std::string(trim(ratio_cell(entry).text + " " + speed_cell(entry).text)),
                .value = shown_ratio(entry),
                .tone = entry_tone(entry)};
    if (strip.value) strip.range = entry.ratio_interval;
    if (!entry.error && entry.agreement.verdict != Agreement::agree)
      strip.text += entry.agreement.verdict == Agreement::differ ? "; outputs differ" : "; outputs not comparable";
    chart.strips.push_back(std::move(strip));
  }
  return chart;
}

StripChart throughput_chart(const CompareResult& result) {
  StripChart chart{.title = "Throughput",
                   .caption = "Longer is better. Only the rows that were confirmed were measured in full.",
                   .axis = {"Items", "a second", true}};
  for (const CompareEntry& entry : result.entries) {
    if (!entry.items_per_s) continue;
    const bool is_best = result.best && &entry == &result.entries[*result.best];
    chart.strips.push_back(
        {.label = entry.subject.label,
         .text = format("{}, {}", rate_cell(*entry.items_per_s).text, is_best ? "best" : entry.stage),
         .value = entry.items_per_s,
         .tone = is_best ? Tone::good : Tone::plain});
  }
  return chart;
}

StripChart spread_chart(std::span<const CompareEntry> entries) {
  StripChart chart{.title = "Latency distribution",
                   .caption =
                       "Each dot is a median. The thick line holds the middle 80% of the runs, and the thin one "
                       "goes on to the 99th percentile.",
                   .axis = {"Latency", "ms"}};
  for (const CompareEntry& entry : entries) {
    if (entry.error) continue;
    const Latency& latency = entry.latency;
    const auto at = [&](const char* percent) { return find_named(latency.percentiles_ms, percent).value_or(NAN); };
    chart.strips.push_back({.label = chart_label(entry.subject, entries),
                            .text = format("{}, p99 {}{}", format_ms(latency.median_ms),
                                           is_rough(latency, "99") ? "about " : "", format_ms(at("99"))),
                            .value = latency.median_ms,
                            .range = Interval{at("10"), at("90")},
                            .tail = at("99")});
  }
  return chart;
}

std::string describe_interval(const std::optional<Interval>& ms) {
  return ms ? format("{} to {}", format_ms_like(ms->low, ms->high), format_ms(ms->high)) : "";
}

Table subjects_table(const CompareResult& result) {
  const bool sweep = is_sweep(result.entries);
  Table table{.title = "Subjects",
              .header = {"#", "subject", "runtime", "median", "mean", "items", "peak memory", "load"}};
  const bool has_items =
      result.goal == "throughput" || std::ranges::any_of(result.entries, [](const CompareEntry& entry) {
        return entry.items_per_run != 1 || entry.subject.instances != 1;
      });
  if (sweep) table.header.emplace_back("median's 95% interval");
  if (!sweep) table.header.insert(table.header.end(), {"ratio", "speed", "outputs"});
  if (std::ranges::any_of(result.entries, [](const CompareEntry& entry) { return entry.top1.has_value(); }))
    table.header.emplace_back("top-1");
  for (const CompareEntry& entry : result.entries) {
    const std::size_t index = table.rows.size();
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {count_cell(index + 1), entry.subject.label, name_runtime(entry.subject.runtime, result.entries)};
    row[1].part = index;
    Cell speed = speed_cell(entry);
    if (result.best == index) speed.text += ", BEST";
    if (entry.error) {
      row.resize(sweep ? 8 : 9);
      row.push_back(speed);
      continue;
    }
    row.insert(row.end(),
               {time_cell(entry.latency.median_ms), time_cell(entry.latency.mean_ms),
                has_items && entry.items_per_s ? rate_cell(*entry.items_per_s) : Cell(), peak_cell(entry.memory),
                entry.load.phases_ms.empty() ? Cell() : time_cell(entry.load.total_ms)});
    if (sweep) row.emplace_back(describe_interval(entry.latency.median_interval_ms));
    if (!sweep) row.insert(row.end(), {ratio_cell(entry), speed, outputs_cell(entry)});
    if (entry.top1) row.emplace_back(describe_score(*entry.top1), entry.top1->fraction());
  }
  table.drop_if_empty("items");
  return table;
}

/// The cases that cost the subject most, against the baseline, come first.
Table case_ratios_table(std::vector<CaseRatio> cases) {
  std::ranges::stable_sort(cases, std::greater{}, &CaseRatio::ratio);
  Table table{.title = "Cases", .header = {"case", "shapes", "ratio", "rounds"}};
  for (const CaseRatio& each : cases)
    table.add({each.name, each.shapes, ratio_cell(each.ratio, std::nullopt), count_cell(each.rounds)});
  table.drop_if_empty("shapes");
  return table;
}

/// Returns the verdict that sets the exit code.
std::optional<BudgetVerdict> add_entries_budgets(View& view, const CompareResult& result) {
  std::vector<SubjectBudgets> subjects;
  std::optional<BudgetVerdict> worst;
  for (const CompareEntry& entry : result.entries) {
    subjects.push_back({subjects.size() + 1, entry.budgets});
    worst = std::max(worst, verdict_of(entry.budgets));
  }
  add_budgets(view, subjects);
  return result.best ? verdict_of(result.entries[*result.best].budgets) : worst;
}

/// A remark that holds for several entries is made once, after the numbers of their rows.
void add_entries_remarks(View& view, std::span<const CompareEntry> entries) {
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::int64_t>> rows;
  for (std::int64_t row = 1; const CompareEntry& entry : entries) {
    for (const std::string& text : remarks_on(entry, entries[entry.baseline])) {
      if (!rows.contains(text)) texts.push_back(text);
      if (rows[text].empty() || rows[text].back() != row) rows[text].push_back(row);
    }
    ++row;
  }
  for (const std::string& text : texts) view.remark(format("{}: {}", join(rows[text]), text));
}

/// Says how much of the work was timed, and so what could have been missed.
void add_coverage(View& view, std::span<const CompareEntry> entries) {
  const CompareEntry* least = nullptr;
  for (const CompareEntry& entry : entries) {
    const bool is_measured = entry.speed != Speed::baseline && shown_ratio(entry) && entry.could_miss_one_in;
    if (is_measured && (least == nullptr || entry.could_miss_one_in < least->could_miss_one_in)) least = &entry;
  }
  if (least == nullptr) return;
  const std::size_t cases = least->cases.size();
  const std::size_t timed = cases - std::ranges::count(least->cases, 0U, &CaseRatio::rounds);
  const std::string sample =
      cases < 2        ? ""
      : timed == cases ? format("All {} cases were timed. ", timed)
                       : format("{} of {} cases were timed; the intervals cover that sampling. ", timed, cases);
  const std::uint64_t own = *least->could_miss_one_in;
  const std::uint64_t baselines = entries[least->baseline].could_miss_one_in.value_or(own);
  const bool differ = std::max(own, baselines) > 2 * std::min(own, baselines);
  view.remark(sample + (own < 2 ? "There were too few runs to show slow ones."
                                : format("A slow run rarer than 1 in {}{} could have been missed.",
                                         differ ? own : std::min(own, baselines),
                                         differ ? format(", or 1 in {} of the baseline's,", baselines) : "")));
}

void add_method(View& view, const CompareResult& result) {
  const auto measured = std::ranges::find_if(result.entries, [](const CompareEntry& entry) { return !entry.error; });
  if (measured == result.entries.end()) return;
  const std::string sets = count_of(result.sets.value_or(measured->latency.processes), "set");
  const std::string_view timed = describe_timed(measured->latency.timed);
  const std::string intervals = result.sets == 1 ? "" : format("{:.4g}% intervals ", result.confidence * 100);
  view.remark(is_sweep(result.entries) ? format("Medians are from {} of processes, {}.", sets, timed)
                                       : format("Ratios are of {}, {}; {}from {} of processes; margin {:.3g}%.",
                                                result.statistic, timed, intervals, sets, result.margin * 100));
  add_coverage(view, result.entries);
  std::vector<std::int64_t> in_python;
  for (std::int64_t row = 1; const CompareEntry& entry : result.entries) {
    if (entry.subject.through_python && !entry.error) in_python.push_back(row);
    ++row;
  }
  if (!in_python.empty()) view.remark(format("{}: each run's time includes a call through Python.", join(in_python)));
  if (result.best && result.entries.size() > 1)
    view.remark("Only the rows with a ratio were measured in full. The other times are rough, and from other moments.");
}

View entry_view(const CompareEntry& entry, std::string label) {
  View view{.title = std::move(label)};
  if (entry.error) {
    view.fail("Failed", "");
    view.remark(entry.error->message);
  } else {
    add_subject(view, entry.subject, entry.inputs);
    if (entry.generation) {
      add_generation(view, *entry.generation);
      add_generated_text(view, *entry.generation, page);
    }
    add_latency_charts(view, entry.latency);
    if (entry.cases.size() > 1) view.table(case_ratios_table(entry.cases));
  }
  return view;
}

}  // namespace

void describe(View& view, const CompareResult& result) {
  view.title =
      format("{} {}", result.best ? "Search among" : "Comparison of", count_of(result.entries.size(), "subject"));
  view.conclusion = result.conclusion;
  view.best_command = result.command;
  for (const CompareEntry& entry : result.entries) {
    if (entry.subject.runtime.lacks_instructions.empty()) continue;
    view.heading(
        format("{} ran on {}{}.", entry.subject.label, entry.subject.runtime.name, describe_lack(entry.subject)), live);
  }
  if (!result.best) add_sweeps(view, result.entries);
  if (!is_sweep(result.entries))
    view.chart(result.goal == "throughput" ? throughput_chart(result) : ratio_chart(result));
  view.chart(spread_chart(result.entries));
  view.table(subjects_table(result));
  add_generations(view, result.entries);
  add_entries_remarks(view, result.entries);
  add_method(view, result);
  const auto budget = add_entries_budgets(view, result);
  for (const CompareEntry& entry : result.entries)
    add_layers(view, entry, result.entries.size() > 2 ? entry.subject.label : "");
  view.gap();
  view.heading(result.conclusion, live);
  if (result.gate) {
    view.verdict = format("Gate: {}", to_string(*result.gate));
    view.tone = result.gate == Gate::pass ? Tone::good : result.gate == Gate::fail ? Tone::bad : Tone::unsure;
    view.heading(view.verdict + ".", live);
  }
  add_budget_verdict(view, budget);
  view.parts_title = "Each subject";
  for (const CompareEntry& entry : result.entries)
    view.parts.push_back(entry_view(entry, chart_label(entry.subject, result.entries)));
}

}  // namespace inferometer
