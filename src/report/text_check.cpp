#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/text_page.hpp"

namespace inferometer {
namespace {

/// With enough digits to tell the two apart, and whole numbers in full.
std::string describe_values(double actual, double expected) {
  const auto is_whole = [](double value) { return value == std::trunc(value) && std::abs(value) < 1e20; };
  if (is_whole(actual) && is_whole(expected)) return format("{:.0f}, expected {:.0f}", actual, expected);
  const int digits = format("{:.8g}", actual) == format("{:.8g}", expected) ? 17 : 8;
  return format("{0:.{2}g}, expected {1:.{2}g}", actual, expected, digits);
}

std::string describe_element(std::string_view what, const ElementError& element, bool many_cases) {
  return format("largest {} {:.3g} at [{}]{}: {}", what, element.error, join(element.position, ","),
                many_cases ? " of case " + element.case_name : "", describe_values(element.actual, element.expected));
}

void add_output(TextPage& page, const OutputCheck& output, bool many_cases) {
  std::string title = output.name;
  if (!output.matched_by.empty()) {
    const bool renamed = !output.expected_name.empty() && output.expected_name != output.name;
    title += format(", matched{} by {}", renamed ? " to " + output.expected_name : "", output.matched_by);
  }
  page.row(output.passed ? "passed" : "FAILED", title, !output.passed);
  if (!output.problem.empty()) page.row("", output.problem);
  if (output.elements == 0) return;
  page.row("", format("{} of {} out of tolerance (rtol {:.3g}, atol {}{:.3g})", output.mismatches,
                      count_of(output.elements, "element"), output.tolerance.rtol, many_cases ? "up to " : "",
                      output.tolerance.atol));
  if (output.reordered) return page.row("", "the same values in another order");
  if (output.max_abs && output.max_abs->error == 0) return page.row("", "exactly equal");
  if (output.max_abs) page.row("", describe_element("error", *output.max_abs, many_cases));
  if (output.max_rel) page.row("", describe_element("relative error", *output.max_rel, many_cases));
  if (output.cosine && output.mean_bias) {
    page.row("", format("cosine {:.7f}, mean bias {:.6g}%{}", *output.cosine, *output.mean_bias,
                        many_cases ? ", at worst" : ""));
  }
}

std::string conclusion(const CheckSummary& summary) {
  if (summary.failed_cases != 0 && summary.cases == 1) return "FAILED: the outputs are wrong.";
  if (summary.failed_cases != 0) {
    return format("FAILED in {} of {} cases: {} {}{}", summary.failed_cases, summary.cases,
                  summary.failed_cases == 1 ? "case" : "cases", join(summary.first_failures),
                  summary.failed_cases > summary.first_failures.size() ? ", ..." : "");
  }
  if (!summary.passed) return "FAILED: a requirement is not met.";
  if (summary.outputs.empty() && summary.requirements.empty()) {
    return format("Scored {}. To set a pass mark, add --require 'top1>=0.99'.", count_of(summary.cases, "case"));
  }
  return format("Passed: {}.", count_of(summary.cases, "case"));
}

}  // namespace

void add_result(TextPage& page, const CheckResult& result) {
  const CheckSummary& summary = result.summary;
  const bool many_cases = summary.cases > 1;
  add_subject(page, result.subject, result.inputs);
  page.line();
  for (const OutputCheck& output : summary.outputs) add_output(page, output, many_cases);
  if (!many_cases && summary.outputs.size() > 1) {
    result.cases.for_each([&](const CaseCheck& only) {
      if (!only.cosine || !only.mean_bias) return;
      page.row("mean", format("cosine {:.7f}, mean bias {:.6g}%, over the outputs", *only.cosine, *only.mean_bias));
    });
  }
  if (many_cases && !summary.worst_case.empty() && (summary.failed_cases != 0 || summary.max_abs_error() > 0))
    page.row("worst", "case " + summary.worst_case);
  if (!summary.ignored.empty()) page.row("ignored", join(summary.ignored));
  if (!summary.scores.empty() && (summary.top1 || !summary.requirements.empty())) page.row("scores", summary.scores);
  if (summary.top1) page.row("top-1", describe_score(*summary.top1), true);
  if (summary.top5) page.row("top-5", describe_score(*summary.top5));
  for (const RequirementCheck& each : summary.requirements) {
    page.row(each.passed ? "met" : "NOT MET",
             std::isnan(each.value) ? each.text + ": the outputs cannot be compared"
                                    : format("{}: found {:.9g}", each.text, each.value),
             !each.passed);
  }
  page.line();
  page.heading(conclusion(summary));
}

}  // namespace inferometer
