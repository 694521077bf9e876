#pragma once

#include <span>
#include <variant>

#include "inferometer/records/timing.hpp"

// These structs say what a chart shows. Only the page draws them.

namespace inferometer {

enum class Tone { plain, good, unsure, bad };

struct Axis {
  std::string title;
  std::string unit;        ///< Values in "ms" are shown in the unit of time that fits them.
  bool from_zero = false;  ///< Otherwise it fits the values, and is logarithmic if they lie far apart.
  bool whole = false;      ///< The values are counts.
  std::vector<std::pair<double, std::string>> labels;  ///< These take the place of round numbers.
  double least_share = 0;                              ///< The axis spans at least this share of its highest value.
};

struct Point {
  double x = 0;
  double y = 0;
};

enum class Mark {
  bars,  ///< Each runs from its point's x to the next one's.
  area,  ///< The points are its outline.
  line,
  dots,
  crosses,
  verticals,    ///< A rule at each x.
  horizontals,  ///< A rule at each y.
  ranges,       ///< A stroke between the points of each pair.
};
enum class Ink { main, soft, faint, marker, limit, second, third, fourth };

/// These tell curves apart, by colour and by dashes.
inline constexpr std::array curve_inks{Ink::main, Ink::second, Ink::third, Ink::fourth};

struct DataSeries {
  Mark shape = Mark::line;
  Ink ink = Ink::main;
  std::string legend;
  std::vector<Point> points;
};

/// A value with its interval, as one point of a curve.
struct Reading {
  double x = 0;
  double y = 0;
  std::optional<Interval> range;
};

struct Plot {
  std::string title;
  std::string caption;
  Axis x;
  Axis y;
  std::vector<DataSeries> series;

  /// Adds dots with their intervals, and a line through them.
  void add_curve(std::span<const Reading> readings, Ink ink, std::string legend) {
    std::vector<Point> dots;
    std::vector<Point> ends;
    for (const auto& [at, value, range] : readings) {
      dots.push_back({at, value});
      if (range) ends.insert(ends.end(), {{at, range->low}, {at, range->high}});
    }
    series.insert(
        series.end(),
        {{Mark::ranges, ink, "", ends}, {Mark::line, ink, std::move(legend), dots}, {Mark::dots, ink, "", dots}});
  }
};

/// One named value along an axis.
struct Strip {
  std::string label;
  std::string text;  ///< The same in words, since neither colour nor position reaches every reader.
  std::optional<double> value;
  std::optional<Interval> range;
  std::optional<double> tail;  ///< A thin line goes on from the range to here.
  Tone tone = Tone::plain;
};

/// Bars if the axis starts from zero, and dots if not.
struct StripChart {
  std::string title;
  std::string caption;
  Axis axis;
  std::optional<Interval> band;  ///< Of ratios: shaded behind all strips, with a rule at 1.
  std::vector<Strip> strips;
};

using Chart = std::variant<Plot, StripChart>;

}  // namespace inferometer
