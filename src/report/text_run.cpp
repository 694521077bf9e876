#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/text_page.hpp"

namespace inferometer {
namespace {

constexpr std::size_t cases_shown = 20;

std::string sparkline(const Histogram& histogram) {
  constexpr std::array bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::uint64_t tallest = std::ranges::max(histogram.counts);
  std::string text;
  for (const std::uint64_t count : histogram.counts) text += bars.at((count * 8 + tallest - 1) / tallest);
  return text;
}

std::string median_text(const Latency& latency) {
  const auto& interval = latency.median_interval_ms;
  if (!interval) return format_ms(latency.median_ms);
  return format("{}  ({} to {})", format_ms(latency.median_ms), format_ms_like(interval->low, latency.median_ms),
                format_ms_like(interval->high, latency.median_ms));
}

void add_latency(TextPage& page, const RunResult& result) {
  const Latency& latency = result.latency;
  page.row("median",
           format("{}     {} runs/s{}", median_text(latency), format_number(result.runs_per_s),
                  result.instances.empty() ? "" : " in all"),
           true);
  if (!result.steering.empty()) page.row("", format("for these values only: {}", result.steering));
  page.row("mean", format("{}{}, {} of CPU time{}", format_ms(latency.mean_ms),
                          latency.stddev_ms ? ", deviation " + format_ms(*latency.stddev_ms) : "",
                          format_ms(latency.mean_cpu_ms),
                          latency.median_launch_ms < latency.median_ms
                              ? "; launch returns after " + format_ms(latency.median_launch_ms)
                              : ""));
  std::string spread = "min " + format_ms_like(latency.min_ms, latency.median_ms);
  for (const Percentile& percentile : latency.percentiles) {
    if (percentile.percent == 50 || percentile.percent == 95) continue;
    spread += format("  p{} {}{}", percentile.percent, percentile.rough ? "~" : "",
                     format_ms_like(percentile.ms, latency.median_ms));
  }
  page.row("spread", format("{}  max {} {}", spread, format_ms_like(latency.max_ms, latency.median_ms),
                            split(format_ms(latency.median_ms), ' ').back()));
  if (latency.runs >= latency.histogram.counts.size()) {
    page.row("shape", format("{} {} {} and up", format_ms(latency.min_ms), sparkline(latency.histogram),
                             format_ms(latency.histogram.high_ms)));
  }
}

std::string percentile_text(const Latency& latency, double percent) {
  const auto percentile = std::ranges::find(latency.percentiles, percent, &Percentile::percent);
  return (percentile->rough ? "~" : "") + format_ms(percentile->ms);
}

void add_traffic(TextPage& page, const Traffic& traffic) {
  page.row("rate",
           format("{} a second offered, {} achieved, busy {:.0f}% of the time{}", format_number(traffic.offered_per_s),
                  format_number(traffic.achieved_per_s), std::min(traffic.utilisation, 1.0) * 100,
                  traffic.held ? "" : ": NOT HELD"),
           !traffic.held);
  for (const auto& [label, part] : {std::pair{"service", &traffic.service}, std::pair{"queue", &traffic.queue}}) {
    page.row(label, format("median {}, mean {}, p99 {}", format_ms(part->median_ms), format_ms(part->mean_ms),
                           percentile_text(*part, 99)));
  }
}

void add_instances(TextPage& page, const std::vector<InstanceRecord>& instances) {
  if (instances.empty()) return;
  Table table{{"instance", "CPUs", "median", "p99", "runs"}};
  for (const InstanceRecord& each : instances) {
    table.push_back({std::to_string(each.index), each.cpus, median_text(each.latency),
                     percentile_text(each.latency, 99), std::to_string(each.latency.runs)});
  }
  page.table(table);
  page.line();
}

std::string memory_text(double bytes) { return (bytes < 0 ? "-" : "") + format_bytes(std::abs(bytes)); }

void add_cold_start(TextPage& page, const RunResult& result) {
  const auto find = [](const auto& items, std::string_view name) {
    return std::ranges::find_if(items, [&](const auto& item) { return item.first == name; });
  };
  const LoadRecord& load = result.load;
  const auto& memory = result.memory.phases_bytes;
  auto steps = load.phases_ms;
  steps.insert(steps.end(), {{"total", load.total_ms}, {"first_run", load.first_run_ms}, {"unload", load.unload_ms}});
  Table table{{"cold start", "median", "least", "most", "memory added"}};
  for (const auto& [name, ms] : steps) {
    const Interval range = find(load.ranges_ms, name)->second;
    const auto added = find(memory, name);
    table.push_back({name == "total" ? "load in all" : join(split(name, '_'), " "), format_ms(ms), format_ms(range.low),
                     format_ms(range.high),
                     added == memory.end() ? "" : memory_text(static_cast<double>(added->second))});
  }
  page.table(table);
  page.line();
  page.row("cold", format("{} to the first answer. Once warm:", format_ms(load.total_ms + load.first_run_ms)), true);
}

void add_load(TextPage& page, const LoadRecord& load) {
  std::vector<std::string> phases;
  phases.reserve(load.phases_ms.size());
  for (const auto& [name, ms] : load.phases_ms) phases.push_back(format("{} {}", name, format_ms(ms)));
  page.row("load", format("{} ({})", format_ms(load.total_ms), join(phases)));
  page.row("", format("first run {}, unload {}", format_ms(load.first_run_ms), format_ms(load.unload_ms)));
}

void add_resources(TextPage& page, const RunResult& result) {
  const auto bytes = [](std::uint64_t count) { return format_bytes(static_cast<double>(count)); };
  const SubjectRecord& subject = result.subject;
  if (!subject.cache.empty()) {
    page.row("cache", format("{}{} in the folder",
                             !subject.cache_hit   ? ""
                             : *subject.cache_hit ? "a hit; "
                                                  : "a miss in the first process; ",
                             bytes(subject.cache_bytes)));
  }
  page.row("memory", format("{} peak, {} steady; {} net of the runtime", bytes(result.memory.peak_bytes),
                            bytes(result.memory.steady_bytes), bytes(result.memory.model_bytes)));
  if (result.joules_per_run)
    page.row("energy", format("{} J a run, of the whole CPU, rests included", format_number(*result.joules_per_run)));
}

void add_cases(TextPage& page, const std::vector<CaseLatency>& cases) {
  if (cases.size() < 2) return;
  Table table{{"case", "median", "runs"}};
  for (const CaseLatency& each : std::span(cases).first(std::min(cases.size(), cases_shown))) {
    table.push_back({each.name, median_text(each.latency), std::to_string(each.latency.runs)});
  }
  if (cases.size() > cases_shown) table.push_back({format("and {} more, in --json", cases.size() - cases_shown)});
  page.table(table);
  page.line();
}

void add_scope(TextPage& page, const RunResult& result) {
  const Latency& latency = result.latency;
  page.line(format("  {} in {}{}, {}; {}.", count_of(latency.runs, "run"),
                   count_of(latency.process_medians_ms.size(), "process", "processes"),
                   result.cases.size() > 1 ? format(", pooled over {} cases", result.cases.size()) : "",
                   result.warmup_runs == 0 ? "with no warm-up" : "after warm-up",
                   latency.timed == Timed::compute ? "compute only" : "end to end, copies included") +
            (result.traffic ? " Latency counts from each arrival." : "") +
            (std::ranges::any_of(latency.percentiles, &Percentile::rough) ? " ~ is rough: too few runs." : ""));
  if (result.traffic && !result.traffic->held) return;
  page.line(latency.median_interval_ms
                ? format("  The 95% interval is for this machine during these {}; use compare to judge a change.",
                         format_ms(result.span_ms))
                : "  One process gives no interval, since processes differ; add --processes 5.");
}

}  // namespace

void add_result(TextPage& page, const RunResult& result) {
  add_subject(page, result.subject, result.inputs);
  add_tensors(page, "output", result.outputs);
  if (const auto& check = result.check) {
    if (!check->passed) {
      page.row("check",
               format("FAILED: the outputs are wrong in {} of {}", check->failed_cases, count_of(check->cases, "case")),
               true);
    } else if (!check->outputs.empty()) {
      page.row("check", format("the outputs are right in {}", count_of(check->cases, "case")));
    }
    if (check->top1) page.row("top-1", describe_score(*check->top1));
  }
  page.line();
  add_cases(page, result.cases);
  add_instances(page, result.instances);
  if (result.load.cold) add_cold_start(page, result);
  add_latency(page, result);
  if (result.traffic) add_traffic(page, *result.traffic);
  if (!result.load.cold) add_load(page, result.load);
  add_resources(page, result);
  page.line();
  add_scope(page, result);
}

}  // namespace inferometer
