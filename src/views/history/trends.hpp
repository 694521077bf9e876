#pragma once

#include <span>

#include "views/view.hpp"

namespace inferometer {

/// The results of each subject that was measured more than once, in order. Nothing here judges a change.
class Trends {
 public:
  /// `over` is a tag's key, "time", or empty for the first tag that differs. The rows must outlive this object.
  Trends(std::span<const Row> rows, const std::string& over);

  bool empty() const { return trends_.empty(); }
  /// The latest figure of the first subject, and the range of all its results.
  std::string headline() const;
  /// Adds a heading and plots for each subject, which only the page has.
  void add_plots(View& view) const;
  Table table() const;

 private:
  struct Trend {
    std::string name;  ///< With the host, if there are several.
    std::vector<const Row*> rows;
  };

  void sort_by_tag(std::vector<const Row*>& rows) const;
  /// Also gives each row's position along it.
  Axis axis_of(const Trend& trend, std::vector<double>& positions) const;

  std::string tag_;  ///< Empty for time.
  std::vector<Trend> trends_;
};

}  // namespace inferometer
