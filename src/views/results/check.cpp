#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "views/results/results.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// Gives enough digits to tell the two values apart, and whole numbers in full.
std::string describe_values(const ElementRecord& element) {
  const auto is_whole = [](std::optional<double> value) {
    return value && *value == std::trunc(*value) && std::abs(*value) < 1e20;
  };
  const auto text = [](std::optional<double> value, int digits, const std::string& in_words = {}) {
    return value ? format("{:.{}g}", *value, digits) : in_words.empty() ? "NaN or infinite" : in_words;
  };
  const int digits = is_whole(element.actual) && is_whole(element.expected) ? 20
                     : text(element.actual, 8) == text(element.expected, 8) ? 17
                                                                            : 8;
  return format("{}, expected {}", text(element.actual, digits, element.actual_text),
                text(element.expected, digits, element.expected_text));
}

void add_output(View& view, const OutputCheck& output, bool has_many_cases) {
  std::string title = output.name;
  if (!output.matched_by.empty()) {
    const bool renamed = !output.expected_name.empty() && output.expected_name != output.name;
    title += format(", matched{} by {}", renamed ? " to " + output.expected_name : "", output.matched_by);
  }
  std::vector<std::string>& lines = view.fact(output.passed ? "passed" : "FAILED", title, !output.passed).more;
  if (!output.problem.empty()) lines.push_back(output.problem);
  if (output.elements == 0) return;
  lines.push_back(format("{} of {} out of tolerance (rtol {:.3g}, atol {}{:.3g})", output.mismatches,
                         count_of(output.elements, "element"), output.tolerance.rtol, has_many_cases ? "up to " : "",
                         output.tolerance.atol));
  if (output.reordered) return lines.push_back("the same values in another order");
  if (output.max_abs_error == 0) return lines.push_back("exactly equal");
  const auto add_largest = [&](std::string_view what, std::optional<double> error,
                               const std::optional<ElementRecord>& at) {
    if (!at) return;
    lines.push_back(format("largest {} {:.3g} at [{}]{}: {}", what, error.value_or(HUGE_VAL), join(at->position, ","),
                           has_many_cases ? " of case " + at->case_ : "", describe_values(*at)));
  };
  add_largest("error", output.max_abs_error, output.max_abs_error_at);
  add_largest("relative error", output.max_rel_error, output.max_rel_error_at);
  if (output.cosine && output.mean_bias) {
    lines.push_back(format("cosine {:.7f}, mean bias {:.6g}%{}", *output.cosine, *output.mean_bias,
                           has_many_cases ? ", at worst" : ""));
  }
}

void add_totals(View& view, const CheckSummary& summary) {
  const bool is_exact = std::ranges::all_of(
      summary.outputs, [](const OutputCheck& output) { return !output.max_abs_error_at || output.max_abs_error == 0; });
  if (summary.total_cases > 1 && !summary.worst_case.empty() && (summary.failed_cases != 0 || !is_exact))
    view.fact("worst", "case " + summary.worst_case);
  if (!summary.ignored.empty()) view.fact("ignored", join(summary.ignored));
  if (!summary.scores.empty() && (summary.top1 || !summary.requirements.empty())) view.fact("scores", summary.scores);
  if (summary.top1) view.fact("top-1", describe_score(*summary.top1), true);
  if (summary.top5) view.fact("top-5", describe_score(*summary.top5));
  for (const RequirementCheck& each : summary.requirements) {
    view.fact(
        each.passed ? "met" : "NOT MET",
        each.requirement + (each.value ? format(": found {:.9g}", *each.value) : ": the outputs cannot be compared"),
        !each.passed);
  }
}

std::string closing_line(const CheckSummary& summary) {
  const std::string cases = count_of(summary.total_cases, "case");
  if (summary.failed_cases != 0 && summary.total_cases == 1) return "FAILED: the outputs are wrong.";
  if (summary.failed_cases != 0) {
    return format("FAILED in {} of {}: {} {}{}", summary.failed_cases, cases,
                  summary.failed_cases == 1 ? "case" : "cases", join(summary.first_failures),
                  summary.failed_cases > summary.first_failures.size() ? ", ..." : "");
  }
  if (!summary.passed) return "FAILED: a requirement is not met.";
  if (summary.outputs.empty() && summary.requirements.empty())
    return format("Scored {}. To set a pass mark, add --require 'top1>=0.99'.", cases);
  return format("Passed: {}.", cases);
}

void conclude_check(View& view, const std::string& subject, const CheckSummary& summary) {
  const std::string cases = count_of(summary.total_cases, "case");
  if (summary.failed_cases != 0) {
    view.fail("Failed", format("{} gives wrong outputs{}.", subject,
                               summary.total_cases > 1 ? format(" in {} of {}", summary.failed_cases, cases) : ""));
  } else if (!summary.passed) {
    view.fail("Failed", subject + " does not meet a requirement.");
  } else if (summary.outputs.empty() && summary.requirements.empty()) {
    view.conclusion = format("{} was scored on {}, with no pass mark.", subject, cases);
  } else {
    view.verdict = "Passed";
    view.tone = Tone::good;
    view.conclusion =
        format("{} {} in {}.", subject,
               summary.requirements.empty() ? "gives the expected outputs" : "meets every requirement", cases);
  }
}

/// Adds what only the cases tell: the means of a single case, or which of many went wrong.
void add_cases(View& view, const CheckResult& result) {
  Table failed{.title = "Failed cases",
               .header = {"case", "shapes", "wrong outputs", "max error", "cosine"},
               .brief_rows = rows_in_brief};
  Table misclassified{
      .title = "Misclassified", .header = {"case", "shapes", "label", "predicted"}, .brief_rows = rows_in_brief};
  result.cases.for_each([&](const CaseCheck& each) {
    if (result.summary.total_cases == 1) {
      if (each.outputs.size() > 1 && each.cosine && each.mean_bias)
        view.fact("mean", format("cosine {:.7f}, mean bias {:.6g}%, over the outputs", *each.cosine, *each.mean_bias));
      return;
    }
    if (each.label && each.label != each.predicted)
      misclassified.add({each.name, each.shapes, number_cell(each.label, 20), number_cell(each.predicted, 20)});
    if (each.passed) return;
    std::vector<std::string> wrong;
    std::optional<double> largest;
    for (const OutputCheck& output : each.outputs) {
      if (!output.passed) wrong.push_back(output.name);
      if (output.max_abs_error_at) largest = std::max(largest.value_or(0), output.max_abs_error.value_or(HUGE_VAL));
    }
    failed.add({each.name, each.shapes, join(wrong), number_cell(largest), number_cell(each.cosine, 7)});
  });
  for (Table* table : {&failed, &misclassified}) {
    table->drop_if_empty("shapes");
    view.table(std::move(*table), documents);
  }
}

}  // namespace

void add_check_tables(View& view, const CheckSummary& summary) {
  Table outputs{
      .title = summary.total_cases > 1 ? "Outputs, at their worst over all cases" : "Outputs",
      .header = {"output", "outcome", "out of tolerance", "max error", "max relative error", "cosine", "rtol", "atol"}};
  std::vector<std::string> remarks;
  for (const OutputCheck& each : summary.outputs) {
    const Cell mismatches(format("{} of {}", each.mismatches, each.elements), static_cast<double>(each.mismatches));
    outputs.add({each.name, outcome_cell(each.passed, "passed", "failed"), each.elements == 0 ? Cell() : mismatches,
                 number_cell(each.max_abs_error_at ? each.max_abs_error.value_or(HUGE_VAL) : each.max_abs_error),
                 number_cell(each.max_rel_error), number_cell(each.cosine, 7), number_cell(each.tolerance.rtol),
                 number_cell(each.tolerance.atol)});
    if (!each.problem.empty()) remarks.push_back(format("{}: {}", each.name, each.problem));
    if (each.reordered) remarks.push_back(each.name + ": the same values in another order");
  }
  Table requirements{.title = "Requirements", .header = {"requirement", "outcome", "found"}};
  for (const RequirementCheck& each : summary.requirements)
    requirements.add({each.requirement, outcome_cell(each.passed, "met", "not met"), number_cell(each.value, 9)});
  if (!summary.scores.empty()) remarks.push_back(format("The classes are those of {}.", summary.scores));
  if (!summary.ignored.empty()) remarks.push_back(format("Ignored: {}.", join(summary.ignored)));
  if (summary.failed_cases != 0 && summary.total_cases > 1)
    remarks.push_back(format("The worst case is {}.", summary.worst_case));

  view.only_in(documents, [&] {
    if (summary.top1) view.figure("top-1", describe_score(*summary.top1), " have the label first");
    if (summary.top5) view.figure("top-5", describe_score(*summary.top5), " have it among the first five");
    if (summary.top1_agreement)
      view.figure("same", describe_score(*summary.top1_agreement), " have the top-1 of the expected outputs");
    view.gap();
    view.table(std::move(outputs));
    view.table(std::move(requirements));
    for (std::string& remark : remarks) view.remark(std::move(remark));
  });
}

void describe(View& view, const CheckResult& result) {
  const CheckSummary& summary = result.summary;
  view.title = "Outputs of " + result.subject.label;
  conclude_check(view, name_subject(result.subject), summary);
  add_subject(view, result.subject, result.inputs);
  view.gap();
  view.only_in(live, [&] {
    for (const OutputCheck& output : summary.outputs) add_output(view, output, summary.total_cases > 1);
  });
  add_check_tables(view, summary);
  add_cases(view, result);
  view.only_in(live, [&] { add_totals(view, summary); });
  view.gap();
  view.heading(closing_line(summary), live);
}

void describe(View& view, const UntimedResult& result) {
  describe(view, CheckResult{result.subject, result.inputs, result.check});
  view.title = "Speed of " + result.subject.label;
  view.conclusion = name_subject(result.subject) + " did not pass its check, so nothing was timed.";
  view.heading("Nothing was timed.", live);
}

std::string finding(const CheckSummary& summary) {
  const std::string cases = count_of(summary.total_cases, "case");
  if (summary.failed_cases != 0) return format("wrong in {} of {}", summary.failed_cases, cases);
  if (!summary.passed) return "a requirement is not met";
  return summary.top1 ? "top-1 " + describe_score(*summary.top1) : "passed " + cases;
}

}  // namespace inferometer
