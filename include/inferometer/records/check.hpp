#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "inferometer/records/fields.hpp"
#include "inferometer/tensor.hpp"

// These records set outputs against expected values, in real units.

namespace inferometer {

/// An element is in tolerance if |actual - expected| <= atol + rtol * |expected|.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

struct ElementRecord {
  std::string case_;
  Shape position;
  std::optional<double> actual;
  std::optional<double> expected;

  // JSON has only null for a value that is not finite, so these say "nan", "inf" or "-inf" in its place.
  FieldsBelow<Presence::if_present> if_present;
  std::string actual_text;
  std::string expected_text;
};

/// One output in one case, or at its worst over many.
struct OutputCheck {
  std::string name;
  bool passed = true;
  NullableText expected_name;
  NullableText matched_by;  ///< Such as "name" or "shape", with any change of layout.
  NullableText problem;     ///< Why the values could not be compared, or a NaN or infinity that should not be there.
  Inline<Tolerance> tolerance;
  std::uint64_t elements = 0;
  std::uint64_t mismatches = 0;
  std::optional<double> max_abs_error;
  std::optional<ElementRecord> max_abs_error_at;
  std::optional<double> max_rel_error;
  std::optional<ElementRecord> max_rel_error_at;
  std::optional<double> cosine;
  std::optional<double> mean_bias;  ///< In percent.

  FieldsBelow<Presence::added> added;
  bool reordered = false;  ///< Wherever the output is out of tolerance, it has the right values in another order.

  FieldsBelow<Presence::never> unsaved;
  std::uint64_t nans = 0;     ///< Those that were expected, and found.
  std::uint64_t numbers = 0;  ///< The elements that are not NaN or infinite on both sides.
  double relative_error = 0;  ///< The norm of the error over that of the expected values.
  double expected_rms = 0;
};

struct CaseCheck {
  std::string name;
  bool passed = true;
  std::vector<OutputCheck> outputs;
  std::optional<double> cosine;  ///< This and the bias are means over the outputs.
  std::optional<double> mean_bias;
  std::optional<std::int64_t> label;
  std::optional<std::int64_t> predicted;

  FieldsBelow<Presence::if_present> if_present;
  std::string shapes;  ///< Of its inputs, if the cases differ in them.
};

/// A list of cases that is kept in a temporary file, so that memory does not grow with their number.
class CaseLog {
 public:
  void add(const CaseCheck& record);
  void for_each(const std::function<void(const CaseCheck&)>& visit) const;

 private:
  std::shared_ptr<std::FILE> file_;
  std::size_t size_ = 0;
};

struct Score {
  std::uint64_t correct = 0;
  std::uint64_t total = 0;

  double fraction() const { return static_cast<double>(correct) / static_cast<double>(total); }
};

struct RequirementCheck {
  std::string requirement;
  std::optional<double> value;  ///< The worst that was found, or nothing if the outputs cannot be compared.
  bool passed = true;

  FieldsBelow<Presence::never> unsaved;
  bool is_about_classes = false;
};

/// The outcome over all cases.
struct CheckSummary {
  bool passed = true;
  std::uint64_t total_cases = 0;
  std::uint64_t failed_cases = 0;
  NullableText worst_case;
  std::vector<OutputCheck> outputs;
  std::vector<RequirementCheck> requirements;

  FieldsBelow<Presence::added> added;
  std::vector<std::string> first_failures;  ///< The names of at most ten cases.
  std::vector<std::string> ignored;         ///< The outputs that --ignore-output left out.
  NullableText scores;                      ///< The output whose classes were scored.

  FieldsBelow<Presence::if_present> if_present;
  std::optional<Score> top1;
  std::optional<Score> top5;
  std::optional<Score> top1_agreement;
};

}  // namespace inferometer
