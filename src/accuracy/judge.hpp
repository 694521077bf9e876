#pragma once

#include <span>

#include "accuracy/element_test.hpp"
#include "accuracy/matching.hpp"

namespace inferometer {

/// What is known of one case's right answer.
struct Answers {
  std::vector<Reference> references;
  std::optional<std::int64_t> label;
  std::optional<double> tolerance;    ///< The case's own, relative and absolute; the user's comes first.
  std::optional<std::string> scores;  ///< The reference that holds the classes, if that is settled; empty for none.
  bool needs_scores = false;          ///< Even with no label and no requirement about classes.
};

/// The extent of each reference in all cases. They are read only if one is asked for, and then once.
class OverallExtents {
 public:
  using Read = std::function<std::vector<Reference>(std::size_t case_index)>;

  OverallExtents(std::size_t cases, Read read) : cases_(cases), read_(std::move(read)) {}

  /// Empty if there is only one case.
  Extent of(std::size_t reference);

 private:
  std::size_t cases_;
  Read read_;
  std::vector<Extent> extents_;
};

/// Judges a subject's outputs case by case, and keeps only the totals.
class Judge {
 public:
  /// There is a precision for each output. `extents` may be null, and outlives the judge.
  Judge(Criteria criteria, std::vector<TensorInfo> outputs, std::vector<Precision> precisions,
        OverallExtents* extents = nullptr);

  CaseCheck add_case(const std::string& name, std::span<const Tensor> outputs, Answers answers);
  /// A usage error if a requirement had nothing to apply to.
  CheckSummary summary() const;
  /// The outputs that are not ignored, and that no reference was compared with.
  std::vector<std::string> unchecked_outputs() const;
  /// The output whose classes were scored in the last case; empty if none was.
  const std::string& scored_output() const { return scored_; }

 private:
  /// For each reference, whether it is left out.
  std::vector<bool> find_ignored(std::span<const Reference> references, std::span<const Match> matches);
  std::optional<std::size_t> find_scores(std::span<const Tensor> outputs, const Answers& answers) const;
  OutputCheck compare(std::size_t index, const Tensor& output, std::size_t position, Reference& reference,
                      bool is_scored, std::optional<double> own_tolerance) const;
  void score_label(const Tensor& scores, const TensorInfo& info, std::int64_t label, CaseCheck& check);
  void apply_requirements(CaseCheck& check);
  void add_to_totals(const CaseCheck& check);

  Criteria criteria_;
  std::vector<TensorInfo> infos_;
  std::vector<Precision> precisions_;
  OverallExtents* extents_;
  std::string scored_;
  CheckSummary totals_;
  std::pair<bool, double> worst_{false, -1};         ///< Whether the worst case failed, and its largest error.
  std::vector<std::optional<double>> worst_values_;  ///< One for each requirement.
};

}  // namespace inferometer
