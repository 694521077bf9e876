#pragma once

#include "accuracy/criteria.hpp"
#include "data/settings.hpp"
#include "job/arguments.hpp"
#include "job/budget.hpp"
#include "job/checkout.hpp"
#include "job/subject.hpp"
#include "job/timing.hpp"

namespace inferometer {

struct Command;

double parse_margin(std::string_view text);
LatencyBound parse_bound(std::string_view text);

/// One request, with every value parsed. The command line, suites, the library and the vendors' tools all make one.
struct Job {
  const Command* command = nullptr;
  Arguments arguments;  ///< As they were typed, but for git:REF:PATH; for whoever passes the job on or quotes it.
  Checkouts checkouts;

  std::vector<SubjectSettings> subjects;
  SubjectSettings shared;               ///< What the options set for all subjects, before "@" and --vary.
  std::vector<std::string> variations;  ///< Each is KEY=A,B.
  DataSettings data;
  std::vector<Demand> demands;  ///< Each is also among the criteria or the budgets.
  Criteria criteria;
  std::vector<Budget> budgets;
  TimingSettings timing;
  fs::path save_inputs;
  fs::path save_outputs;
  double margin = 0.02;
  bool gate = false;
  bool layers = false;
  std::optional<LatencyBound> bound;
  std::string goal = "latency";  ///< Or "throughput".
  fs::path trace;
  bool stops_at_any_failed_check = false;  ///< As the vendors' tools do.
  bool is_for_search = false;  ///< It looks for no faults, and gives up on budgets that are unlikely to be met.

  fs::path out;
  std::string scheduler;
  std::string via;
  std::map<std::string, std::string> tags;
  std::string over;     ///< What the trends of a report are drawn over: a tag's key, or "time".
  std::string tracker;  ///< The one that a report is exported for.
  Nanoseconds timeout = std::chrono::minutes(10);
  fs::path samples, json, csv, markdown, html;
  bool quiet = false;
  bool verbose = false;

  void options(auto& row) {
    using Group = OptionGroup;
    data.options(row);
    shared.options(row);
    criteria.options(row);
    row({Group::checking, "require", "'cosine>=0.999'",
         "Of the outputs, in place of tolerances; or a budget, such as 'p99<=20ms' or 'peak_memory<=1.1x'"},
        demands, parse_demand);
    sort_demands(row);
    timing.options(row);
    row({Group::saving, "save-inputs", "PATH", "Save the inputs as .npz, or in a folder of .npy", FileRole::tensors},
        save_inputs);
    row({Group::saving, "save-outputs", "PATH", "Save the outputs likewise", FileRole::tensors}, save_outputs);
    row({Group::timing, "samples", "PATH", "Write every run as CSV; - is stdout", FileRole::samples}, samples);
    row({Group::comparing, "vary", "KEY=A,B", "One subject for each value of a setting, option or dimension"},
        variations);
    row({Group::comparing, "margin", "2%", "Differences within this count as equivalent"}, margin, parse_margin);
    row({Group::comparing, "gate", "", "Exit 0 if no subject is slower or differs, 1 if one is, 4 if unsure"}, gate);
    row({Group::comparing, "layers", "", "Compare inner tensors too, and name the layer where the models part"},
        layers);
    row({Group::capacity, "bound", "p99=50ms", "The latency that must hold"}, bound, parse_bound);
    row({Group::tuning, "for", "latency|throughput", "What to seek; default latency"}, goal,
        OneOf{{"latency", "throughput"}});
    row({Group::profiling, "trace", "PATH", "Write the operators' times as a trace that Perfetto opens",
         FileRole::trace},
        trace);
    row({Group::suite, "out", "DIR", "The folder for the results; finished jobs there are not run again"}, out);
    row({Group::suite, "scheduler", "ADDRESS", "Run the jobs on this Dask cluster"}, scheduler);
    row({Group::reporting, "over", "KEY|time", "Draw trends over this tag; default the first that differs"}, over);
    row({Group::reporting, "export", "bencher|bencher-v0|github-action-benchmark",
         "Write that tracker's JSON to stdout"},
        tracker, OneOf{{"bencher", "bencher-v0", "github-action-benchmark"}});
    row({Group::machine, "via", "'ssh board'", "Measure on the machine that this command reaches"}, via);
    row({Group::general, "json", "PATH", "Write the result as JSON; - is stdout", FileRole::view}, json);
    row({Group::general, "csv", "PATH", "Write it as CSV, likewise", FileRole::view}, csv);
    row({Group::general, "markdown", "PATH", "Write it as Markdown, likewise", FileRole::view}, markdown);
    row({Group::general, "html", "PATH", "Write it as one page with plots, likewise", FileRole::view}, html);
    row({Group::general, "tag", "KEY=VALUE", "Kept in the result, such as commit=1a2b3c"}, tags,
        [](std::string_view text) { return parse_pair(text, "KEY=VALUE"); });
    row({Group::general, "timeout", "10m", "The longest that one call to the runtime may take"}, timeout,
        parse_positive_duration);
    row({Group::general, "quiet", "", "No progress and no notices"}, quiet);
    row({Group::general, "verbose", "", "Show what the runtime prints"}, verbose);
    row.either(quiet, verbose, "--quiet hides what --verbose shows");
  }

  void sort_demands(auto& row) {
    for (const Demand& demand : demands) {
      if (const auto* budget = std::get_if<Budget>(&demand)) budgets.push_back(*budget);
      if (const auto* requirement = std::get_if<Requirement>(&demand)) criteria.requirements.push_back(*requirement);
    }
    // A requirement about classes leaves the other outputs to the tolerances.
    if ((criteria.rtol || criteria.atol) && !std::ranges::all_of(criteria.requirements, &Requirement::is_about_classes))
      row.refuse(demands, "--require replaces the test that --rtol and --atol set. Give one or the other");
    if (criteria.ignores_all && !criteria.is_default()) {
      row.refuse(criteria.ignored,
                 "--ignore-output all leaves nothing for --require, --rtol or --atol to judge. Give one or the other");
    }
  }
};

/// A job with nothing given. The address of one of its fields stands for that field's option.
const Job& default_job();

/// Every option of every command, in the order of the help.
std::span<const Option> all_options();
/// Null if there is none of that name.
const Option* find_option(std::string_view name);
/// The option of a field of `default_job()`.
const Option& option_for(const void* field);

/// Both parse the given options into their fields. An error carries the option that it is about.
void read_options(const Arguments& arguments, Job& job);
void read_options(const Arguments& arguments, SubjectSettings& subject);

}  // namespace inferometer
