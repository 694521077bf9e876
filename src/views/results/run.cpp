#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "result/budgets.hpp"
#include "views/results/budgets.hpp"
#include "views/results/generation.hpp"
#include "views/results/results.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

std::string describe_waiting(const Latency& latency, double waiting_ms) {
  return format("the work takes about {} a run, and waiting for a CPU adds {} to the mean",
                format_ms(latency.mean_ms - waiting_ms), format_ms(waiting_ms));
}

void conclude_run(View& view, const RunResult& result) {
  const std::string subject = name_subject(result.subject);
  const std::string median = format_ms(result.latency.median_ms);
  const auto& traffic = result.traffic;
  if (const auto& made = result.generation; made && !traffic) {
    view.conclusion =
        format("{} gives its first token in {}{}.", subject, format_ms(made->first_token.median_ms),
               made->tokens_per_s ? format(", and then {} tokens a second", format_number(*made->tokens_per_s)) : "");
  } else if (!traffic) {
    view.conclusion = format("{} takes {} a run.", subject, median);
  } else if (const std::string offered = format_number(traffic->offered_per_s); traffic->held) {
    view.conclusion = format("At {} requests a second, {} answers in {}, waiting included.", offered, subject, median);
  } else {
    view.fail("Overloaded",
              format("{} does not keep up with {} requests a second, so its latency grows with the queue.", subject,
                     offered));
  }
  if (const auto& ms = result.latency.mean_waiting_ms)
    view.conclusion = format("The model was kept waiting: {}. With that waiting, {}",
                             describe_waiting(result.latency, *ms), view.conclusion);
  if (!result.steering.empty()) view.conclusion += format(" That is for these values only: {}.", result.steering);
  view.conclusion += conclude_budgets(result.budgets, "It");
  if (!result.passed())
    view.fail("Wrong outputs", view.conclusion + " It did not pass the test data that came with it.");
}

void add_check_outcome(View& view, const CheckSummary& check) {
  const std::string cases = count_of(check.total_cases, "case");
  if (!check.passed) {
    view.fact("check", format("FAILED: the outputs are wrong in {} of {}", check.failed_cases, cases), true);
  } else if (!check.outputs.empty()) {
    view.fact("check", "the outputs are right in " + cases);
  }
  if (check.top1) view.only_in(live, [&] { view.fact("top-1", describe_score(*check.top1)); });
}

Table cases_table(std::span<const CaseLatency> cases) {
  Table table{.title = "Cases", .header = {"case", "shapes", "median", "runs"}, .brief_rows = rows_in_brief};
  for (const CaseLatency& each : cases)
    table.add({each.name, each.shapes, median_cell(each.latency), count_cell(each.latency.runs)});
  table.drop_if_empty("shapes");
  return table;
}

Table instances_table(std::span<const InstanceRecord> instances) {
  Table table{.title = "Instances", .header = {"instance", "CPUs", "median", "p99", "runs", "load"}};
  for (const InstanceRecord& each : instances) {
    table.add({count_cell(each.instance), each.cpus, median_cell(each.latency), percentile_cell(each.latency, "99"),
               count_cell(each.latency.runs), time_cell(each.load_ms)});
  }
  return table;
}

void add_cold_start(View& view, const LoadRecord& load, const Memory& memory) {
  Named<double> steps = load.phases_ms;
  steps.insert(steps.end(), {{"total", load.total_ms}, {"first_run", load.first_run_ms}, {"unload", load.unload_ms}});
  Table table{.title = "Cold start", .header = {"cold start", "median", "least", "most", "memory added"}};
  for (const auto& [name, ms] : steps) {
    const Interval range = find_named(load.ranges_ms, name).value_or(Interval{ms, ms});
    table.add({name == "total" ? "load in all" : replaced(name, "_", " "), time_cell(ms), time_cell(range.low),
               time_cell(range.high), bytes_cell(find_named(memory.phases_bytes, name))});
  }
  view.table(std::move(table));
  view.figure("cold", format_ms(load.total_ms + load.first_run_ms), " to the first answer; the other times are warm",
              true);
}

std::string sparkline(const Histogram& histogram) {
  constexpr std::array bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::uint64_t tallest = 1;
  for (const std::uint64_t count : histogram.counts) tallest = std::max(tallest, count);
  std::string text;
  for (const std::uint64_t count : histogram.counts) text += bars.at((count * 8 + tallest - 1) / tallest);
  return text;
}

void add_latency(View& view, const RunResult& result) {
  const Latency& latency = result.latency;
  const std::string median = format_ms(latency.median_ms);
  Figure& headline = view.figure("median", median,
                                 format("{}     {} runs/s{}", median_cell(latency).text.substr(median.size()),
                                        format_number(result.runs_per_s), result.instances.empty() ? "" : " in all"),
                                 true);
  if (!result.steering.empty()) headline.more.push_back("for these values only: " + result.steering);
  if (result.items_per_run != 1 && result.items_per_s) {
    view.figure("items", rate_cell(*result.items_per_s).text, format(", at {:.4g} a run", result.items_per_run));
  }
  const bool is_asynchronous = latency.median_launch_ms < latency.median_ms && !result.generation;
  view.figure("mean", format_ms(latency.mean_ms),
              format("{}, {} of CPU time{}", latency.stddev_ms ? ", deviation " + format_ms(*latency.stddev_ms) : "",
                     format_ms(latency.mean_cpu_ms),
                     is_asynchronous ? "; launch returns after " + format_ms(latency.median_launch_ms) : ""));
  if (const auto& ms = latency.median_device_ms)
    view.figure("on GPU", format_ms(*ms), " median, between CUDA events around the launch");

  Table spread{.title = "Spread", .header = {"min"}, .rows = {{time_cell(latency.min_ms)}}};
  std::string line = "min " + format_ms_like(latency.min_ms, latency.median_ms);
  for (const auto& [percent, ms] : latency.percentiles_ms) {
    if (percent == "50" || percent == "95") continue;
    line += format("  p{} {}{}", percent, is_rough(latency, percent) ? "~" : "", format_ms_like(ms, latency.median_ms));
    spread.header.push_back("p" + percent);
    spread.rows[0].push_back(percentile_cell(latency, percent));
  }
  spread.header.emplace_back("max");
  spread.rows[0].push_back(time_cell(latency.max_ms));
  view.fact("spread", format("{}  max {} {}", line, format_ms_like(latency.max_ms, latency.median_ms),
                             split(median, ' ').back()));
  view.blocks.back().media = live | brief;
  view.table(std::move(spread), page);
  if (latency.runs < latency.histogram.counts.size()) return;
  view.fact("shape", format("{} {} {} and up", format_ms(latency.min_ms), sparkline(latency.histogram),
                            format_ms(latency.histogram.high_ms)));
  view.blocks.back().media = live;
}

void add_traffic(View& view, const Traffic& traffic) {
  view.figure("rate", format_number(traffic.offered_per_s),
              format(" a second offered, {} achieved, busy {:.0f}% of the time{}",
                     format_number(traffic.achieved_per_s), std::min(traffic.utilisation, 1.0) * 100,
                     traffic.held ? "" : format(": NOT HELD, with {} unserved", traffic.unserved)),
              !traffic.held);
  for (const auto& [label, part] : {std::pair{"service", &traffic.service}, std::pair{"queue", &traffic.queue}}) {
    view.fact(label, format("median {}, mean {}, p99 {}", format_ms(part->median_ms), format_ms(part->mean_ms),
                            percentile_cell(*part, "99").text));
  }
}

void add_load(View& view, const LoadRecord& load) {
  StripChart chart{.title = "Starting up", .caption = "Medians over the processes.", .axis = {"Time", "ms", true}};
  std::vector<std::string> phases;
  for (const auto& [name, ms] : load.phases_ms) {
    phases.push_back(format("{} {}", name, format_ms(ms)));
    chart.strips.push_back({name, format_ms(ms), ms});
  }
  chart.strips.push_back({"first run", format_ms(load.first_run_ms), load.first_run_ms});
  view.chart(std::move(chart));
  if (load.cold) return;
  view.figure("load", format_ms(load.total_ms), format(" ({})", join(phases))).more = {
      format("first run {}, unload {}", format_ms(load.first_run_ms), format_ms(load.unload_ms))};
}

void add_resources(View& view, const RunResult& result) {
  const auto bytes = [](std::uint64_t count) { return format_bytes(static_cast<double>(count)); };
  if (const auto& cache = result.subject.cache) {
    view.fact("cache", format("{}{} in the folder",
                              !cache->hit   ? ""
                              : *cache->hit ? "a hit; "
                                            : "a miss in the first process; ",
                              bytes(cache->bytes)));
  }
  const Memory& memory = result.memory;
  view.figure("memory", peak_cell(memory).text,
              format(" peak, {} steady; {} net of the runtime{}", bytes(memory.steady_bytes), bytes(memory.model_bytes),
                     memory.device_bytes ? format("; {} on the GPU", bytes(*memory.device_bytes)) : ""));
}

/// Says what the figures are of, and what their interval means.
void add_scope(View& view, const RunResult& result) {
  const Latency& latency = result.latency;
  view.remark(format("{} in {}{}, {}; {}{}.{}{}", count_of(latency.runs, "run"),
                     count_of(latency.processes, "process", "processes"),
                     result.cases.size() > 1 ? format(", pooled over {} cases", result.cases.size()) : "",
                     result.warmup_runs != 0 ? "after warm-up"
                     : result.generation     ? "after a first request"
                                             : "with no warm-up",
                     describe_timed(latency.timed), latency.timed == Timed::compute ? "" : ", copies included",
                     result.traffic ? " Latency counts from each arrival." : "",
                     latency.rough_percentiles.empty() ? "" : " ~ is rough: too few runs."));
  if (result.traffic && !result.traffic->held) return;
  view.remark(latency.median_interval_ms
                  ? format("The 95% interval is for this machine during these {}; use compare to judge a change.",
                           format_ms(result.span_ms))
                  : "One process gives no interval, since processes differ; add --processes 5.");
}

}  // namespace

void describe(View& view, const RunResult& result) {
  view.title = "Speed of " + result.subject.label;
  conclude_run(view, result);
  add_subject(view, result.subject, result.inputs);
  for (std::string& line : describe_tensors(result.outputs)) view.fact("output", std::move(line));
  if (result.generation) add_generated_text(view, *result.generation, everywhere);
  if (result.check) add_check_outcome(view, *result.check);
  view.gap();
  if (const auto& ms = result.latency.mean_waiting_ms) view.fact("BUSY", describe_waiting(result.latency, *ms), true);
  if (result.cases.size() > 1) view.table(cases_table(result.cases));
  view.table(instances_table(result.instances));
  if (result.load.cold) add_cold_start(view, result.load, result.memory);
  if (result.generation) add_generation(view, *result.generation);
  add_latency(view, result);
  add_latency_charts(view, result.latency);
  if (result.traffic) add_traffic(view, *result.traffic);
  add_load(view, result.load);
  add_resources(view, result);
  view.gap();
  add_scope(view, result);
  add_budgets(view, std::array{SubjectBudgets{.checks = result.budgets}});
  add_budget_verdict(view, verdict_of(result.budgets));
  if (result.check) add_check_tables(view, *result.check);
}

/// Whatever makes this median another kind of figure than the next row's is said beside it.
std::string finding(const RunResult& result) {
  std::vector<std::string> parts;
  if (!result.passed()) parts.push_back(finding(*result.check));
  if (const auto verdict = verdict_of(result.budgets)) parts.push_back(format("budget {}", to_string(*verdict)));
  if (const auto& ms = result.latency.mean_waiting_ms)
    parts.push_back(format("on a busy machine, with {} of waiting", format_ms(*ms)));
  if (!result.steering.empty()) parts.emplace_back("for generated values that decide the work");
  if (const auto& traffic = result.traffic) {
    parts.push_back(format("{} {}, waiting included", traffic->held ? "at" : "overloaded at",
                           rate_cell(traffic->offered_per_s).text));
  } else if (const auto& made = result.generation; made && made->tokens_per_s) {
    parts.push_back(format("first token in {} after {}, then {} tokens/s", format_ms(made->first_token.median_ms),
                           describe_prompts(*made), format_number(*made->tokens_per_s)));
  } else {
    parts.push_back(format_number(result.runs_per_s) + " runs/s");
  }
  if (result.instances.size() > 1) parts.push_back(count_of(result.instances.size(), "instance"));
  if (result.latency.timed != Timed::compute) parts.emplace_back(describe_timed(result.latency.timed));
  return join(parts);
}

}  // namespace inferometer
