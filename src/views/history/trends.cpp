#include "views/history/trends.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "views/history/identity.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

constexpr std::size_t most_plotted = 40;
/// A phone has room for this many labels along an axis, each of this many letters.
constexpr std::size_t most_labels = 4;
constexpr std::size_t longest_label = 8;
/// An axis that fitted the values closely would blow mere noise up to the height of the plot.
constexpr double least_share_shown = 0.2;
constexpr double seconds_a_day = 86'400;

std::string tag_of(const Row& row, const std::string& key) { return find_named(row.tags, key).value_or(""); }

std::string first_differing_tag(std::span<const Row* const> rows) {
  for (const auto& tag : rows[0]->tags) {
    const auto has_it = [&](const Row* each) { return !tag_of(*each, tag.first).empty(); };
    const auto differs = [&](const Row* each) { return tag_of(*each, tag.first) != tag.second; };
    if (tag.first != host_tag && std::ranges::all_of(rows, has_it) && std::ranges::any_of(rows, differs))
      return tag.first;
  }
  return "";
}

double seconds_of(const Row& row) {
  std::tm utc{};
  strptime(row.started.c_str(), "%Y-%m-%dT%H:%M:%S", &utc);
  return static_cast<double>(timegm(&utc));
}

std::string time_label(double seconds, double span) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm utc{};
  gmtime_r(&time, &utc);
  if (span < seconds_a_day) return format("{:02}:{:02}:{:02}", utc.tm_hour, utc.tm_min, utc.tm_sec);
  return format("{}-{:02}-{:02}", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday);
}

/// A commit is known by its start, and a name such as "nightly-0412" by its end.
std::string tag_label(const std::string& value) {
  if (value.size() <= longest_label + 2) return value;
  if (value.find_first_not_of("0123456789abcdef") == std::string::npos) return value.substr(0, longest_label - 1);
  std::size_t start = value.size() - longest_label;
  while (start < value.size() && (value[start] & 0xc0) == 0x80) ++start;
  return "…" + value.substr(start);
}

std::optional<Measure> measure_named(const Row& row, const std::string& name) {
  const std::vector<Measure> measures = measures_of(row);
  const auto found = std::ranges::find(measures, name, &Measure::name);
  return found == measures.end() ? std::nullopt : std::optional(*found);
}

Cell measure_cell(const Measure& measure) { return {format_in(measure.unit, measure.value), measure.value}; }

/// The main figure of each row, with the least and the most of them.
struct Course {
  explicit Course(std::span<const Row* const> rows) {
    for (const Row* row : rows) figures.push_back(measures_of(*row).front());
  }
  const Measure& least() const { return *std::ranges::min_element(figures, {}, &Measure::value); }
  const Measure& most() const { return *std::ranges::max_element(figures, {}, &Measure::value); }

  std::vector<Measure> figures;
};

Axis axis_for(const Measure& measure) {
  if (measure.name == "ratio") return {"Time", "× the baseline's"};
  if (measure.unit == Unit::ms) return {.title = "Time", .unit = "ms", .least_share = least_share_shown};
  if (measure.unit == Unit::bytes) return {.title = "Memory", .unit = "MB", .least_share = least_share_shown};
  return measure.unit == Unit::per_s ? Axis{"Requests", "a second", true} : Axis{"Share of cases", "", true};
}

std::string describe_versions(std::span<const Row* const> rows) {
  std::vector<std::string> versions;
  for (const Row* row : rows) {
    if (versions.empty() || versions.back() != row->runtime_version) versions.push_back(row->runtime_version);
  }
  if (versions.size() < 2) return "";
  return versions.size() > 4 ? " The runtime's version changed."
                             : format(" The runtime was {}.", join(versions, ", then "));
}

}  // namespace

Trends::Trends(std::span<const Row> rows, const std::string& over) : tag_(over == "time" ? "" : over) {
  std::vector<const Row*> measured;
  for (const Row& row : rows) {
    if (!measures_of(row).empty() && (tag_.empty() || !tag_of(row, tag_).empty())) measured.push_back(&row);
  }
  if (measured.empty() && !tag_.empty())
    fail(ErrorKind::usage, "--over {0}: no measured result has that tag. Give it when measuring, as --tag {0}=VALUE",
         tag_);
  if (measured.empty()) return;
  std::ranges::stable_sort(measured, {}, [](const Row* each) -> const std::string& { return each->started; });
  if (over.empty()) tag_ = first_differing_tag(measured);
  const bool has_hosts =
      std::ranges::any_of(measured, [&](const Row* each) { return host_of(*each) != host_of(*measured[0]); });

  std::map<std::string, std::size_t> places;
  for (const Row* row : measured) {
    const std::string name = identity_of(*row) + (has_hosts ? ", on " + host_of(*row) : "");
    const auto [place, is_new] = places.emplace(name, trends_.size());
    std::vector<const Row*>& own = (is_new ? trends_.emplace_back(name) : trends_[place->second]).rows;
    // A comparison may have one subject twice.
    if (own.empty() || own.back()->result != row->result) own.push_back(row);
  }
  std::erase_if(trends_, [](const Trend& each) { return each.rows.size() < 2; });
  std::ranges::stable_partition(trends_, [](const Trend& each) { return each.rows[0]->speed != Speed::baseline; });
  for (Trend& trend : trends_) sort_by_tag(trend.rows);
}

/// Numbers go by their size, and other values by when each first came.
void Trends::sort_by_tag(std::vector<const Row*>& rows) const {
  if (tag_.empty()) return;
  // A short commit's id may be all digits, but a whole history of them is not.
  const bool are_numbers = std::ranges::all_of(
      rows, [&](const Row* each) { return tag_of(*each, tag_).find_first_not_of("0123456789") == std::string::npos; });
  std::map<std::string, double> ranks;
  for (const Row* row : rows) {
    const std::string value = tag_of(*row, tag_);
    ranks.emplace(value, are_numbers ? parse_number<double>(value).value_or(0) : static_cast<double>(ranks.size()));
  }
  std::ranges::stable_sort(rows, {}, [&](const Row* each) { return ranks[tag_of(*each, tag_)]; });
}

std::string Trends::headline() const {
  const Trend& trend = trends_.front();
  const Row& last = *trend.rows.back();
  const auto is_namesake = [&](const Trend& other) {
    return short_identity(*other.rows[0]) == short_identity(last) && other.rows[0]->speed == last.speed;
  };
  const Course course(trend.rows);
  const auto ratio = measure_named(last, "ratio");
  return format(
      "{} has a {} of {} {}{}, and of {} to {} over {}.{}",
      std::ranges::count_if(trends_, is_namesake) > 1 ? trend.name + "," : short_identity(last),
      course.figures.back().name, measure_cell(course.figures.back()).text,
      tag_.empty() ? "in its latest result" : format("at {} {}", tag_, with_short_commits(tag_of(last, tag_))),
      ratio ? format(" ({:.3f} times its baseline's time)", ratio->value) : "", measure_cell(course.least()).text,
      measure_cell(course.most()).text, count_of(trend.rows.size(), "result"),
      trends_.size() == 1 ? ""
                          : format(" {} below.", count_of(trends_.size() - 1, "more subject is", "more subjects are")));
}

Axis Trends::axis_of(const Trend& trend, std::vector<double>& positions) const {
  const double first = seconds_of(*trend.rows.front());
  const double span = seconds_of(*trend.rows.back()) - first;
  Axis axis{.title = tag_.empty() ? "Started (UTC)" : tag_};
  // The positions start above zero, which leaves the first dot some room.
  if (tag_.empty()) {
    for (const Row* row : trend.rows) positions.push_back(1 + (seconds_of(*row) - first) / std::max(span, 1.0));
    for (const double share : {0.0, 0.5, 1.0}) {
      if (share == 0 || span > 0) axis.labels.emplace_back(1 + share, time_label(first + share * span, span));
    }
    return axis;
  }
  std::vector<std::string> values;
  for (const Row* row : trend.rows) {
    if (values.empty() || values.back() != tag_of(*row, tag_)) values.push_back(tag_of(*row, tag_));
    positions.push_back(static_cast<double>(trend.rows.size() + values.size()));
  }
  const std::size_t stride = std::max<std::size_t>((values.size() + most_labels - 3) / (most_labels - 1), 1);
  for (std::size_t back = 0; back < values.size(); back += stride)
    axis.labels.emplace_back(positions.back() - static_cast<double>(back), tag_label(values[values.size() - 1 - back]));
  return axis;
}

void Trends::add_plots(View& view) const {
  for (const Trend& trend : std::span(trends_).first(std::min(trends_.size(), most_plotted))) {
    view.heading(trend.name, page);
    std::vector<double> positions;
    const Axis across = axis_of(trend, positions);
    for (const Measure& kind : measures_of(*trend.rows.back())) {
      if (kind.name == "p99" || kind.name == "load" || kind.name == "throughput") continue;
      const double scale = kind.unit == Unit::bytes ? 1e-6 : 1;
      std::vector<Reading> readings;
      for (std::size_t i = 0; i < trend.rows.size(); ++i) {
        if (const auto measure = measure_named(*trend.rows[i], kind.name))
          readings.push_back({positions[i], measure->value * scale, measure->interval});
      }
      const bool has_ranges = std::ranges::any_of(readings, [](const Reading& each) { return each.range.has_value(); });
      Plot plot{.title = kind.name,
                .caption = (has_ranges ? "Each dot is one result, and the stroke through it its interval."
                                       : "Each dot is one result.") +
                           describe_versions(trend.rows),
                .x = across,
                .y = axis_for(kind)};
      if (plot.title[0] >= 'a') plot.title[0] += 'A' - 'a';
      if (kind.name == "ratio") plot.series.push_back({Mark::horizontals, Ink::marker, "", {{positions[0], 1}}});
      plot.add_curve(readings, Ink::main, "");
      view.chart(std::move(plot));
    }
  }
  if (trends_.size() > most_plotted) view.remark(format("Only the first {} subjects are drawn.", most_plotted), page);
}

Table Trends::table() const {
  Table table{.title = "Trends", .header = {"subject", "figure", "results", "first", "last", "least", "most"}};
  for (const Trend& trend : trends_) {
    const Course course(trend.rows);
    table.add({trend.name, course.figures.back().name, count_cell(trend.rows.size()),
               measure_cell(course.figures.front()), measure_cell(course.figures.back()), measure_cell(course.least()),
               measure_cell(course.most())});
  }
  return table;
}

}  // namespace inferometer
