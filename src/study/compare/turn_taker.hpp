#pragma once

#include "study/compare/shared_cases.hpp"

namespace inferometer {

/// Gives one subject its turn in a round, and adds the times to it.
struct TurnTaker {
  ComparedSubject& subject;
  SharedCases& cases;
  const TimingSettings& timing;
  const StudyContext& context;
  std::size_t set = 0;
  bool discounts_waiting = false;

  void take_turn(const Draw& draw, std::uint64_t timed_runs, bool longer_lead) const;
  /// Makes one timed run of each of the cases, one after another.
  void take_sequence(std::span<const Draw> draws) const;
  void pass_on(const std::string& case_name, std::string_view phase, const Block& block,
               std::span<const Sample> samples) const;
};

}  // namespace inferometer
