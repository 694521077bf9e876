#include "core/text.hpp"
#include "report/articles/articles.hpp"
#include "report/articles/words.hpp"

namespace inferometer {
namespace {

Grid outputs_grid(const Node& summary) {
  Grid grid{
      .title = summary["total_cases"].count() > 1 ? "Outputs, at their worst over all cases" : "Outputs",
      .header = {"output", "outcome", "out of tolerance", "max error", "max relative error", "cosine", "rtol", "atol"}};
  for (const Node& output : summary["outputs"].items()) {
    const std::uint64_t elements = output["elements"].count();
    const std::uint64_t mismatches = output["mismatches"].count();
    grid.rows.push_back(
        {output["name"].text(), outcome_cell(output["passed"].flag(), "passed", "failed"),
         elements == 0 ? Cell() : Cell(format("{} of {}", mismatches, elements), output["mismatches"].number()),
         number_cell(output.number("max_abs_error")), number_cell(output.number("max_rel_error")),
         number_cell(output.number("cosine"), 7), number_cell(output.number("rtol")),
         number_cell(output.number("atol"))});
  }
  return grid;
}

Grid requirements_grid(const Node& summary) {
  Grid grid{.title = "Requirements", .header = {"requirement", "outcome", "found"}};
  for (const Node& each : summary["requirements"].items()) {
    grid.rows.push_back({each["requirement"].text(), outcome_cell(each["passed"].flag(), "met", "not met"),
                         number_cell(each.number("value"), 9)});
  }
  return grid;
}

Grid failed_cases_grid(const Document& document) {
  Grid grid{
      .title = "Failed cases", .header = {"case", "wrong outputs", "max error", "cosine"}, .brief_rows = rows_in_brief};
  document.for_each_case([&](const Node& each) {
    if (each["passed"].flag()) return;
    if (grid.rows.size() == rows_on_page) {
      ++grid.left_out;
      return;
    }
    std::vector<std::string> wrong;
    std::optional<double> largest;
    for (const Node& output : each["outputs"].items()) {
      if (!output["passed"].flag()) wrong.push_back(output["name"].text());
      if (const auto error = output.number("max_abs_error"); error > largest) largest = error;
    }
    grid.rows.push_back(
        {each["name"].text(), join(wrong), number_cell(largest), number_cell(each.number("cosine"), 7)});
  });
  return grid;
}

Grid misclassified_grid(const Document& document) {
  Grid grid{.title = "Misclassified", .header = {"case", "label", "predicted"}, .brief_rows = rows_in_brief};
  const auto class_cell = [](std::optional<double> value) {
    return value ? Cell(format("{:.0f}", *value), *value) : Cell();
  };
  document.for_each_case([&](const Node& each) {
    if (!each.number("label") || each.number("label") == each.number("predicted")) return;
    if (grid.rows.size() == rows_on_page) {
      ++grid.left_out;
      return;
    }
    grid.rows.push_back({each["name"].text(), class_cell(each.number("label")), class_cell(each.number("predicted"))});
  });
  return grid;
}

void conclude(Article& article, const Node& result) {
  const std::string subject = name_subject(result["subject"]);
  const std::uint64_t total = result["total_cases"].count();
  const std::uint64_t failed = result["failed_cases"].count();
  const bool passed = result["passed"].flag();
  const bool has_requirements = !result["requirements"].items().empty();
  if (passed && !has_requirements && result["outputs"].items().empty()) {
    article.conclusion = format("{} was scored on {}, with no pass mark.", subject, count_of(total, "case"));
    return;
  }
  article.verdict = passed ? "Passed" : "Failed";
  article.tone = passed ? Tone::good : Tone::bad;
  if (failed != 0) {
    article.conclusion =
        format("{} gives wrong outputs{}.", subject, total > 1 ? format(" in {} of {} cases", failed, total) : "");
  } else if (!passed) {
    article.conclusion = subject + " does not meet a requirement.";
  } else {
    article.conclusion =
        format("{} {} in {}.", subject, has_requirements ? "meets every requirement" : "gives the expected outputs",
               count_of(total, "case"));
  }
}

}  // namespace

void add_check(Article& article, const Node& summary) {
  const auto add_score = [&](std::string_view key, const char* label, std::string_view meaning) {
    if (const Node* score = summary.find(key))
      article.figures.push_back({label, score_cell(*score).text, std::string(meaning)});
  };
  add_score("top1", "Top-1", "the label is its first choice");
  add_score("top5", "Top-5", "the label is among its first five");
  add_score("top1_agreement", "Same top-1", "as the expected outputs");
  article.grids.push_back(outputs_grid(summary));
  article.grids.push_back(requirements_grid(summary));
  for (const Node& output : summary["outputs"].items()) {
    if (output.has("problem"))
      article.remarks.push_back(format("{}: {}", output["name"].text(), output["problem"].text()));
    if (output.has("reordered") && output["reordered"].flag()) {
      article.remarks.push_back(format("{}: the same values in another order", output["name"].text()));
    }
  }
  if (summary.has("scores"))
    article.remarks.push_back(format("The classes are those of {}.", summary["scores"].text()));
  if (!summary.items("ignored").empty())
    article.remarks.push_back(format("Ignored: {}.", join(summary["ignored"].texts())));
  if (summary["failed_cases"].count() != 0 && summary["total_cases"].count() > 1 && summary.has("worst_case")) {
    article.remarks.push_back(format("The worst case is {}.", summary["worst_case"].text()));
  }
}

Article check_article(const Document& document) {
  const Node& result = document.root;
  Article article{.title = "Outputs of " + result["subject"]["label"].text()};
  conclude(article, result);
  add_setup(article, result["subject"], result["inputs"].items());
  add_check(article, result);
  if (result["failed_cases"].count() != 0 && result["total_cases"].count() > 1) {
    article.grids.push_back(failed_cases_grid(document));
  }
  if (result.has("top1") && result["total_cases"].count() > 1) article.grids.push_back(misclassified_grid(document));
  article.grids.push_back(subject_grid(result["subject"]));
  return article;
}

}  // namespace inferometer
