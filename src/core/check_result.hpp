#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "core/records.hpp"

namespace inferometer {

/// An element is in tolerance if |actual - expected| <= atol + rtol * |expected|.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

struct ElementError {
  double error = 0;
  Shape position;
  double actual = 0;
  double expected = 0;
  std::string case_name;
};

/// One output against its expected value, in real units: of one case, or the worst of many.
struct OutputCheck {
  std::string name;
  std::string expected_name;
  std::string matched_by;  ///< "name" or "shape", and any change of layout.
  bool passed = true;
  std::string problem;  ///< Why the values could not be compared, or a NaN or infinity that should not be there.
  Tolerance tolerance;
  std::uint64_t elements = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t nans = 0;     ///< Expected, and found.
  std::uint64_t numbers = 0;  ///< The elements that are not NaN or infinite on both sides.
  bool reordered = false;     ///< Wherever it is out of tolerance, it has the right values in another order.
  std::optional<ElementError> max_abs;
  std::optional<ElementError> max_rel;
  std::optional<double> cosine;
  std::optional<double> mean_bias;  ///< In percent.
};

struct CaseCheck {
  std::string name;
  bool passed = true;
  std::vector<OutputCheck> outputs;
  std::optional<double> cosine;  ///< Both are means over the outputs.
  std::optional<double> mean_bias;
  std::optional<std::int64_t> label;
  std::optional<std::int64_t> predicted;
};

struct Score {
  std::uint64_t correct = 0;
  std::uint64_t total = 0;

  double fraction() const { return static_cast<double>(correct) / static_cast<double>(total); }
};

struct RequirementCheck {
  std::string text;
  double value = 0;  ///< The worst that was found.
  bool passed = true;
  bool is_about_classes = false;
};

/// Over all cases.
struct CheckSummary {
  bool passed = true;
  std::uint64_t cases = 0;
  std::uint64_t failed_cases = 0;
  std::vector<std::string> first_failures;
  std::string worst_case;
  std::vector<OutputCheck> outputs;
  std::vector<RequirementCheck> requirements;
  std::vector<std::string> ignored;  ///< The outputs that --ignore-output left out.
  std::string scores;                ///< The output whose classes were scored.
  std::optional<Score> top1;
  std::optional<Score> top5;
  std::optional<Score> top1_agreement;

  /// Over all outputs.
  std::optional<double> max_abs_error() const;
};

/// Every case's record, kept in a temporary file so that memory does not grow with their number.
class CaseLog {
 public:
  void add(const CaseCheck& record);
  void for_each(const std::function<void(const CaseCheck&)>& visit) const;

 private:
  std::shared_ptr<std::FILE> file_;
  std::size_t size_ = 0;
};

struct CheckResult {
  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  CheckSummary summary;
  CaseLog cases;
  std::vector<Notice> notices;
};

}  // namespace inferometer
