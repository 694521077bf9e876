#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/articles/articles.hpp"
#include "report/articles/words.hpp"

namespace inferometer {
namespace {

std::vector<const Node*> steps_by_rate(const Node& result) {
  std::vector<const Node*> steps;
  for (const Node& step : result["steps"].items()) steps.push_back(&step);
  std::ranges::stable_sort(steps, {}, [](const Node* step) { return (*step)["offered_per_s"].number(); });
  return steps;
}

Plot rate_plot(const Node& result, const std::string& percentile) {
  using Shape = DataSeries::Shape;
  using Ink = DataSeries::Ink;
  std::vector<Point> medians;
  std::vector<Point> all;
  std::vector<Point> held;
  std::vector<Point> broken;
  for (const Node* step : steps_by_rate(result)) {
    const double rate = (*step)["offered_per_s"].number();
    if (const auto median = (*step)["latency"].number("median_ms")) medians.push_back({rate, *median});
    const auto ms = step->number("percentile_ms");
    if (!ms) continue;
    all.push_back({rate, *ms});
    ((*step)["held"].flag() ? held : broken).push_back(all.back());
  }
  const double bound = result["bound"]["ms"].number();
  const double rate = result.number("rate_per_s").value_or(0);
  return {.title = "Latency against rate",
          .caption =
              "Requests arrive at random, and latency counts from each arrival. A rate holds if the model keeps up "
              "with it within the bound.",
          .x = {"Offered rate", "requests/s", true},
          .y = {"Latency", "ms"},
          .series = {{Shape::horizontals, Ink::limit, "bound, " + format_ms(bound), {{0, bound}}},
                     {Shape::verticals, Ink::marker, "highest rate that held",
                      rate > 0 ? std::vector<Point>{{rate, 0}} : std::vector<Point>{}},
                     {Shape::line, Ink::faint, "median", medians},
                     {Shape::line, Ink::main, "", all},
                     {Shape::dots, Ink::main, percentile + ", held", held},
                     {Shape::crosses, Ink::limit, percentile + ", not held", broken}}};
}

Grid steps_grid(const Node& result, const std::string& percentile) {
  Grid grid{.title = "Rates tried",
            .header = {"offered", "served", "utilisation", "median", percentile, "requests", "unserved", "outcome"}};
  for (const Node* each : steps_by_rate(result)) {
    const Node& step = *each;
    grid.rows.push_back({rate_cell(step.number("offered_per_s")), rate_cell(step.number("achieved_per_s")),
                         share_cell(step.number("utilisation")), time_cell(step["latency"].number("median_ms")),
                         time_cell(step.number("percentile_ms")), count_cell(step["latency"]["runs"].count()),
                         count_cell(step["unserved"].count()),
                         outcome_cell(step["held"].flag(), "held",
                                      !step.has("kept_up")     ? "not held"
                                      : step["kept_up"].flag() ? "too slow"
                                                               : "overloaded")});
    if (step.has("confirms") && step["confirms"].flag()) grid.rows.back().back().text += " in a fresh process";
  }
  return grid;
}

}  // namespace

Article capacity_article(const Node& result) {
  const Node& subject = result["subject"];
  const std::string bound = describe_bound(result["bound"]);
  const std::string percentile = format("p{}", result["bound"]["percent"].number());
  Article article{.title = "Capacity of " + subject["label"].text(),
                  .charts = {rate_plot(result, percentile)},
                  .grids = {steps_grid(result, percentile), subject_grid(subject)}};
  if (const auto rate = result.number("rate_per_s"); rate > 0) {
    article.conclusion =
        format("{} serves {} requests a second with {}.", name_subject(subject), format_number(*rate), bound);
    article.figures.push_back({"Highest rate that held", rate_cell(rate).text, bound});
  } else {
    article.verdict = "Failed";
    article.tone = Tone::bad;
    article.conclusion = format(
        "{} keeps {} {}.", name_subject(subject), bound,
        result["steps"].items().empty() ? "at no rate: most runs alone take longer" : "at none of the rates tried");
  }
  if (const auto failing = result.number("failing_per_s")) {
    article.figures.push_back({"Next rate tried", rate_cell(failing).text, "did not hold"});
  }
  article.figures.push_back({"Back to back", rate_cell(result.number("most_per_s")).text,
                             format("with no bound, on {}", count_of(result["instances"].count(), "instance"))});
  add_setup(article, subject, result["inputs"].items());
  return article;
}

}  // namespace inferometer
