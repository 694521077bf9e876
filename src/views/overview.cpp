#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "views/history/identity.hpp"
#include "views/history/trends.hpp"
#include "views/presentation.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// Those of which the rows have several versions.
std::set<std::string> runtimes_in_versions(std::span<const Row> rows) {
  std::map<std::string, std::string> first_versions;
  std::set<std::string> runtimes;
  for (const Row& row : rows) {
    if (row.runtime_version.empty()) continue;
    if (first_versions.emplace(row.runtime, row.runtime_version).first->second != row.runtime_version)
      runtimes.insert(row.runtime);
  }
  return runtimes;
}

std::vector<Cell> overview_cells(const Row& row, bool with_version) {
  const Tone tone = row.status == JobStatus::done        ? Tone::good
                    : row.status == JobStatus::undecided ? Tone::unsure
                                                         : Tone::bad;
  return {with_short_commits(row.result),
          row.command,
          Cell(std::string(to_string(row.status)), tone),
          with_short_commits(row.subject),
          row.shapes,
          with_version ? std::string(trim(row.runtime + " " + row.runtime_version)) : std::string(row.runtime),
          row.device,
          number_cell(row.threads, 9),
          time_cell(row.median_ms),
          bytes_cell(row.peak_bytes),
          row.finding,
          with_short_commits(join(describe_tags(row.tags))),
          row.host,
          describe_time(row.started),
          Cell(row.notices ? replaced(join(*row.notices), "_", " ") : "", Tone::unsure)};
}

/// Drops the empty columns, and the settings that all rows share. Returns those settings.
std::vector<std::string> drop_idle_columns(Table& table) {
  const std::set<std::string> settings{"command", "shapes", "device", "threads", "tags", "host"};
  std::vector<std::string> shared;
  for (auto column = std::ssize(table.header); column-- > 0;) {
    std::set<std::string> values;
    for (const std::vector<Cell>& row : table.rows) values.insert(row[column].text);
    values.erase("");
    const std::string& name = table.header[column];
    if (name == "tags" && values.size() == 1 &&
        std::ranges::any_of(table.rows, [&](const auto& row) { return row[column].text.empty(); }))
      continue;
    if (values.size() > 1 || (values.size() == 1 && !settings.contains(name))) continue;
    if (!values.empty() && name != "host") shared.insert(shared.begin(), format("{} {}", name, *values.begin()));
    table.drop_column(column);
  }
  return shared;
}

/// For results that come from no suite, and have no subject twice.
std::string describe_medians(std::span<const Row> rows) {
  std::vector<const Row*> timed;
  for (const Row& row : rows) {
    if (!row.job.empty()) return "";
    if (row.median_ms && row.best != false) timed.push_back(&row);
  }
  if (timed.size() < 2) return "";
  const auto [least, most] = std::ranges::minmax(timed, {}, &Row::median_ms);
  const auto name = [&](const Row& row) {
    if (short_identity(*least) != short_identity(*most)) return short_identity(row);
    return identity_of(*least) != identity_of(*most) ? identity_of(row)
                                                     : format("{} on {}", short_identity(row), host_of(row));
  };
  return format("No subject was measured twice alike. The medians run from {} for {} to {} for {}.",
                format_ms(*least->median_ms), name(*least), format_ms(*most->median_ms), name(*most));
}

/// `figures` is a sentence on what was measured. It may be empty.
void conclude_overview(View& view, std::span<const Row> rows, const std::string& figures) {
  std::vector<JobStatus> statuses;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // A comparison has a row for each subject, and counts once.
    if (i == 0 || rows[i].result != rows[i - 1].result || rows[i].file != rows[i - 1].file)
      statuses.push_back(rows[i].status);
  }
  const auto count = [&](JobStatus status) { return static_cast<std::size_t>(std::ranges::count(statuses, status)); };
  const std::size_t total = statuses.size();
  const std::size_t finished = count(JobStatus::done);
  view.title = count_of(total, "result");
  view.conclusion = figures;
  if (finished == total && !figures.empty()) return;
  if (finished == total) {
    view.tone = Tone::good;
    view.conclusion = total == 1 ? "The one job is done." : format("All {} jobs are done.", total);
    return;
  }
  std::vector<std::string> parts;
  const auto add = [&](JobStatus status, std::string_view one, std::string_view many) {
    if (count(status) != 0) parts.push_back(count_of(count(status), one, many));
  };
  add(JobStatus::error, "ended in an error", "ended in an error");
  add(JobStatus::failed, "failed its check, gate, budget or bound", "failed their check, gate, budget or bound");
  add(JobStatus::undecided, "is undecided", "are undecided");
  add(JobStatus::missing, "cannot be read", "cannot be read");
  view.tone = finished + count(JobStatus::undecided) == total ? Tone::unsure : Tone::bad;
  // An error leaves a gap in the figures, so it is said before them.
  view.conclusion = figures.empty() || count(JobStatus::error) != 0
                        ? format("{} of {} {} done; {}.{}{}", finished, count_of(total, "job"),
                                 finished == 1 ? "is" : "are", join(parts), figures.empty() ? "" : " ", figures)
                        : format("{} Of all {}, {}.", figures, count_of(total, "result"), join(parts));
}

std::string describe_origins(std::span<const Row> rows) {
  std::set<std::string> hosts;
  std::set<std::string> times;
  for (const Row& row : rows) {
    if (row.host.empty()) continue;
    hosts.insert(format("{} ({})", row.host, row.cpu_model));
    times.insert(describe_time(row.started));
  }
  if (hosts.empty()) return "Nothing was measured.";
  return format("Measured on {} {}.", join(std::vector(hosts.begin(), hosts.end())),
                times.size() == 1 ? "at " + *times.begin() : format("from {} to {}", *times.begin(), *times.rbegin()));
}

}  // namespace

View overview_of(std::span<const Row> rows, std::span<const std::optional<std::size_t>> parts,
                 const std::string& over) {
  View view{.provenance = describe_origins(rows), .parts_title = "Each result"};
  const Trends trends(rows, over);
  conclude_overview(view, rows, trends.empty() ? describe_medians(rows) : trends.headline());
  trends.add_plots(view);
  if (!trends.empty()) view.heading("All results", page);
  view.table(trends.table());
  const std::set<std::string> with_versions = runtimes_in_versions(rows);
  Table table{.title = "Results",
              .header = {"result", "command", "status", "subject", "shapes", "runtime", "device", "threads", "median",
                         "memory", "finding", "tags", "host", "started", "notices"}};
  std::vector<std::string> errors;
  bool has_ratios = false;
  // A history's files are named after commits, whose order says nothing.
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!trends.empty())
    std::ranges::stable_sort(order, {}, [&](std::size_t i) -> const std::string& { return rows[i].started; });
  for (const std::size_t i : order) {
    const Row& row = rows[i];
    if (row.best == false && row.speed != Speed::baseline) continue;  // of a search, two rows are enough
    table.rows.emplace_back(overview_cells(row, with_versions.contains(row.runtime)))[0].part = parts[i];
    has_ratios |= row.ratio.has_value();
    if (!row.error.empty()) errors.push_back(format("{}: {}", row.result, first_line(row.error)));
  }
  const std::vector<std::string> shared = drop_idle_columns(table);
  view.table(std::move(table));
  for (std::string& error : errors) view.remark(std::move(error));
  if (!shared.empty()) view.remark(format("Throughout: {}.", join(shared)));
  view.remark(format(
      "Each result was measured on its own, and machines drift, so a difference between two of them is no verdict; "
      "compare gives one.{}",
      has_ratios ? " A ratio is against the baseline of the same result." : ""));
  return view;
}

}  // namespace inferometer
