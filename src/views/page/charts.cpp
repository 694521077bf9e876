#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "views/page/markup.hpp"
#include "views/page/scale.hpp"

// Positions are in percent and sizes in pixels, so a chart fills any width while its text and marks keep their size.

namespace inferometer {
namespace {

/// An axis goes at most this many times beyond the outermost dots.
constexpr double farthest_range = 5;

std::string_view ink_class(Ink ink) {
  return std::array{"main", "soft", "faint", "marker", "limit", "second", "third", "fourth"}.at(
      static_cast<std::size_t>(ink));
}

std::string_view shape_class(Mark shape) {
  return std::array{"bars", "area", "line", "dots", "crosses", "verticals", "horizontals", "ranges"}.at(
      static_cast<std::size_t>(shape));
}

std::string line(std::string_view kind, Point from, Point to) {
  return format(R"(<line class="{}" x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%"/>)", kind, from.x, from.y, to.x,
                to.y);
}

std::string vertical(std::string_view kind, double x) { return line(kind, {x, 0}, {x, 100}); }
std::string horizontal(std::string_view kind, double y) { return line(kind, {0, y}, {100, y}); }

std::string box(std::string_view kind, Point from, Point to) {
  return format(R"(<rect class="{}" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%"/>)", kind, from.x, from.y,
                std::max(to.x - from.x, 0.0), std::max(to.y - from.y, 0.0));
}

std::string dot(Point at) { return format(R"(<circle cx="{:.2f}%" cy="{:.2f}%" r="4.5"/>)", at.x, at.y); }

std::string cross(Point at) {
  return format(R"(<svg x="{:.2f}%" y="{:.2f}%"><path d="M-4-4l8 8m0-8l-8 8"/></svg>)", at.x, at.y);
}

/// These take no percentages, so they are drawn in a square that is stretched.
std::string outline(std::string_view element, std::span<const Point> points) {
  std::string list;
  for (const Point& point : points) list += format("{:.2f},{:.2f} ", point.x, point.y);
  return format(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none"><{} points="{}"/></svg>)", element, list);
}

/// `points` are in percent, from the top left.
std::string marks(const DataSeries& series, std::span<const Point> points) {
  std::string html;
  if (series.shape == Mark::area) html = outline("polygon", points);
  if (series.shape == Mark::line) html = outline("polyline", points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (series.shape == Mark::bars && i + 1 < points.size()) html += box("bar", points[i], {points[i + 1].x, 100});
    if (series.shape == Mark::dots) html += dot(points[i]);
    if (series.shape == Mark::crosses) html += cross(points[i]);
    if (series.shape == Mark::verticals) html += vertical("rule", points[i].x);
    if (series.shape == Mark::horizontals) html += horizontal("rule", points[i].y);
    if (series.shape == Mark::ranges && i % 2 == 1) html += line("rule", points[i - 1], points[i]);
  }
  return format(R"(<g class="{} {}">{}</g>)", shape_class(series.shape), ink_class(series.ink), html);
}

/// A small sample of the series' own marks.
std::string legend_item(const DataSeries& series) {
  std::vector<Point> sample{{50, 50}};
  if (series.shape == Mark::bars) sample = {{10, 10}, {90, 10}};
  if (series.shape == Mark::area) sample = {{0, 10}, {100, 10}, {100, 90}, {0, 90}};
  if (series.shape == Mark::line) sample = {{0, 50}, {100, 50}};
  return format(R"(<li><svg aria-hidden="true">{}</svg>{}</li>)", marks(series, sample), html_text(series.legend));
}

std::string x_labels(const Scale& x) {
  std::string html;
  for (const Scale::Tick& tick : x.ticks())
    html += format(R"(<text x="{:.2f}%" y="14">{}</text>)", tick.at, html_text(tick.label));
  return format(R"(<div class="x-axis"><svg aria-hidden="true">{}</svg><p>{}</p></div>)", html, html_text(x.title()));
}

std::string figure(std::string_view kind, int level, std::string_view title, std::string_view body,
                   std::string_view caption) {
  return format("<figure class=\"{0}\"><h{1}>{2}</h{1}>\n{3}\n<figcaption>{4}</figcaption></figure>\n", kind, level,
                html_text(title), body, html_text(caption));
}

std::string strip_marks(const Strip& strip, const Scale& x, bool as_bar) {
  if (!strip.value) return "";
  if (as_bar) return box("bar", {0, 22}, {x(*strip.value), 78});
  std::string html;
  if (strip.range && strip.tail) html += line("tail", {x(strip.range->high), 50}, {x(*strip.tail), 50});
  if (strip.range) html += line("range", {x(strip.range->low), 50}, {x(strip.range->high), 50});
  return html + dot({x(*strip.value), 50});
}

/// One very wide interval must not squeeze all the dots together.
std::vector<double> without_far_ends(const Plot& plot, std::vector<double> ys) {
  if (std::ranges::count(plot.series, Mark::ranges, &DataSeries::shape) == 0) return ys;
  Interval dots{HUGE_VAL, 0};
  for (const DataSeries& series : plot.series) {
    if (series.shape == Mark::ranges) continue;
    for (const Point& point : series.points) dots = {std::min(dots.low, point.y), std::max(dots.high, point.y)};
  }
  for (double& y : ys) y = std::max(std::min(y, dots.high * 2), dots.low / 2);
  return ys;
}

}  // namespace

std::string chart_html(const Plot& plot, int level) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const DataSeries& series : plot.series) {
    for (const Point& point : series.points) {
      if (series.shape != Mark::horizontals) xs.push_back(point.x);
      if (series.shape != Mark::verticals) ys.push_back(point.y);
    }
  }
  if (xs.empty()) return "";
  const Scale x(plot.x, xs);
  const Scale y(plot.y, without_far_ends(plot, ys));
  std::string drawing;
  for (const Scale::Tick& tick : y.ticks()) {
    drawing += horizontal("grid", 100 - tick.at);
    drawing += format(R"(<text x="-8" y="{:.2f}%" dy="4">{}</text>)", 100 - tick.at, tick.label);
  }
  for (const Scale::Tick& tick : x.ticks()) drawing += line("axis", {tick.at, 100}, {tick.at, 102});
  std::string legend;
  for (const DataSeries& series : plot.series) {
    if (series.points.empty()) continue;
    std::vector<Point> placed;
    placed.reserve(series.points.size());
    for (const Point& point : series.points) placed.push_back({x(point.x), 100 - y(point.y)});
    drawing += marks(series, placed);
    if (!series.legend.empty()) legend += legend_item(series);
  }
  const std::string y_title = html_text(y.title());
  const std::string body = format(
      R"(<p class="y-axis">{0}</p><svg class="canvas" role="img" aria-label="{0} against {1}">{2}{3}</svg>{4}<ul class="legend">{5}</ul>)",
      y_title, html_text(x.title()), drawing, horizontal("axis", 100), x_labels(x), legend);
  return figure("plot", level, plot.title, body, plot.caption);
}

std::string chart_html(const StripChart& chart, int level) {
  std::vector<double> values;
  for (const Strip& strip : chart.strips) {
    if (strip.value) values.push_back(*strip.value);
  }
  if (values.empty()) return "";
  if (chart.band) values.insert(values.end(), {chart.band->low, chart.band->high});
  // One very wide range must not squeeze all the other strips together.
  const double least = std::ranges::min(values) / farthest_range;
  const double most = std::ranges::max(values) * farthest_range;
  bool is_cut = false;
  for (const Strip& strip : chart.strips) {
    if (!strip.range) continue;
    const double end = strip.tail.value_or(strip.range->high);
    is_cut |= strip.range->low < least || end > most;
    values.insert(values.end(), {std::max(strip.range->low, least), std::min(end, most)});
  }
  const Scale x(chart.axis, values);
  std::string behind;
  for (const Scale::Tick& tick : x.ticks()) behind += vertical("grid", tick.at);
  if (chart.band) behind += box("band", {x(chart.band->low), 0}, {x(chart.band->high), 100}) + vertical("axis", x(1));
  std::string rows;
  for (const Strip& strip : chart.strips) {
    rows += format(
        R"(<li class="{}"><span class="name">{}</span><svg aria-hidden="true">{}{}</svg><span class="value">{}</span></li>)",
        tone_class(strip.tone), labels_html(strip.label), behind, strip_marks(strip, x, chart.axis.from_zero),
        html_text(strip.text));
  }
  return figure("strips", level, chart.title, format("<div class=\"lanes\"><ul>{}</ul>{}</div>", rows, x_labels(x)),
                chart.caption + (is_cut ? " A line that reaches the edge goes on beyond it." : ""));
}

}  // namespace inferometer
