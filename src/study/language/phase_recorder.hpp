#pragma once

#include "study/latency_recorder.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// Gathers the times of the first token and of each later one, from the timed blocks of a subject that generates.
class PhaseRecorder {
 public:
  void add(const Block& block);
  void end_process();
  /// Fills in the record's times.
  void summarise(GenerationRecord& record, Timed timed) const;
  const LatencyRecorder& first_token() const { return first_token_; }
  const LatencyRecorder& later_tokens() const { return later_tokens_; }

 private:
  LatencyRecorder first_token_ = LatencyRecorder::without_series();
  LatencyRecorder later_tokens_ = LatencyRecorder::without_series();
};

/// All of the record but its times. The target has made `tokens` from the first case's `inputs`, and its status has
/// been read.
GenerationRecord describe_generation(const ResolvedSubject& subject, Target& target, std::span<const FedInput> inputs,
                                     std::vector<std::int64_t> tokens);

/// The tokens of the target's last run.
std::vector<std::int64_t> read_tokens(Target& target);

}  // namespace inferometer
