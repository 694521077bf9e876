#pragma once

#include "stats/case_sampling.hpp"
#include "study/compare/compared_subject.hpp"

namespace inferometer {

/// The cases of a baseline and of the subjects that are compared with it. Each gets the same real values.
/// Positions from `size()` on are the variants of generated inputs, which are compared but not timed.
class SharedCases {
 public:
  /// At least one subject must be alive, with a target. A fault in the data is thrown.
  SharedCases(const GroupSubjects& subjects, const DataSettings& data);

  std::size_t size() const { return cases_->size(); }
  std::size_t size_with_variants() const { return size() + cases_->variant_count(); }
  LabelAudit label_audit() const { return cases_->label_audit(); }
  bool is_collection() const { return cases_->is_collection(); }
  bool is_stream() const { return source_->resolved->streams(); }
  /// Whether repeating a case would be other work than the user's: it would skip a resize, or tear a stream.
  bool runs_in_sequence() const { return size() > 1 && (is_stream() || cases_->shapes_vary()); }
  /// The case whose inputs are largest, of those that have been read.
  std::size_t largest() const { return first_case_by_bytes_.rbegin()->second; }
  std::string name(std::size_t index) const { return cases_->name(index); }
  /// Empty if all cases have the same.
  std::string shapes(std::size_t index) const { return cases_->shapes_vary() ? cases_->shapes(index) : ""; }
  double items_per_run(const ComparedSubject& subject) const {
    return (subject.own_cases ? *subject.own_cases : *cases_).items_per_run();
  }
  const std::vector<Notice>& notices() const { return cases_->notices(); }

  /// The reference is valid until another case is asked for.
  const Case& at(std::size_t index);
  /// Throws if a variant does not fit the subject. If any other case does not, the subject gets cases of its own.
  std::vector<FedInput> inputs_for(ComparedSubject& subject, std::size_t index);
  /// For a subject that cannot take the shared ones.
  void give_own_cases(ComparedSubject& subject);
  /// From now on, subjects that generate are fed these tokens in this case, whatever they choose themselves.
  void force_tokens(std::size_t index, std::span<const std::int64_t> tokens);
  /// Puts the case in the subject's target unless it is there. True if that changed the shape of an input.
  bool feed(ComparedSubject& subject, std::size_t index, bool continues = false);
  /// Feeds the case, runs it, and returns its time in nanoseconds. In a stream, the cases before it have run by then.
  double run_once(ComparedSubject& subject, std::size_t index, Timed timed);
  /// The subject's peak of memory, once it has run every case. The timed processes may never run the largest one.
  std::uint64_t read_peak_bytes(ComparedSubject& subject, Timed timed);
  /// Gives the subject's target these cases, and returns a step for each.
  std::vector<Step> hold_cases(ComparedSubject& subject, std::span<const Draw> draws);

  /// How the subject's inputs were paired with the baseline's.
  std::vector<InputPair> describe_pairing(const ComparedSubject& subject, const ComparedSubject& baseline) const;

 private:
  std::vector<FedInput> fitted_for(ComparedSubject& subject, std::size_t index);

  const DataSettings* data_;
  ComparedSubject* source_ = nullptr;  ///< The subject that the data is read for.
  std::optional<Cases> cases_;
  std::map<std::size_t, Tensor> forced_tokens_;
  std::optional<std::pair<std::size_t, Case>> loaded_;
  std::map<std::size_t, std::size_t> first_case_by_bytes_;
};

}  // namespace inferometer
