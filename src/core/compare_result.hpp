#pragma once

#include <chrono>

#include "core/check_result.hpp"

namespace inferometer {

enum class Speed { baseline, faster, slower, equivalent, inconclusive };
enum class Agreement { agree, differ, not_comparable };
enum class Gate { pass, undecided, fail };  ///< From best to worst.

std::string_view to_string(Speed speed);
std::string_view to_string(Agreement agreement);
std::string_view to_string(Gate gate);

struct InputPair {
  std::string baseline;
  std::string input;
  std::string matched_by;
};

struct AgreementRecord {
  Agreement verdict = Agreement::not_comparable;
  std::string reason;      ///< Unless they agree.
  Gate gate = Gate::fail;  ///< The best that the outputs allow.
  bool shares_weights = false;
  std::vector<InputPair> inputs;
  CheckSummary outputs;
};

struct CaseRatio {
  std::string name;
  double ratio = 1;
  std::uint64_t rounds = 0;  ///< If 0, the ratio is of one run on each side.
  bool worse = false;        ///< Clearly, than the ratio of all cases.
};

/// The tail, which a ratio of total times does not show.
struct SlowRuns {
  double mean_ratio = 1;
  std::uint64_t rounds = 0;
  std::uint64_t spikes = 0;           ///< Rounds whose slowest run was far above the baseline's slowest.
  std::uint64_t baseline_spikes = 0;  ///< The reverse.
  bool worse = false;
};

struct CompareEntry {
  SubjectRecord subject;
  std::optional<Failure> error;  ///< If so, there are no figures.
  std::size_t baseline = 0;      ///< An index into the entries; its own, for a baseline.
  std::vector<TensorRecord> inputs;
  Latency latency;
  Memory memory;
  LoadRecord load;
  std::optional<double> ratio;
  std::optional<Interval> ratio_interval;
  Speed speed = Speed::inconclusive;
  std::optional<SlowRuns> slow_runs;
  std::uint64_t could_miss_one_in = 0;  ///< A slow run that is rarer than this may not have come.
  std::vector<CaseRatio> cases;
  std::string steering;               ///< Which generated values decide how much work is done.
  std::string doubt;                  ///< Why it is inconclusive.
  std::optional<double> more_time_s;  ///< About how much more measuring of each subject would settle it.
  AgreementRecord agreement;
  std::optional<Gate> gate;
  std::string stage;  ///< In `tune`: how far it got.

  /// Whether it may stand in for the baseline, speed aside.
  bool is_sound() const { return !error && agreement.gate == Gate::pass; }
};

struct CompareResult {
  double margin = 0;
  double confidence = 0;                ///< Of each interval, so that all of them together hold at 95%.
  std::string statistic;                ///< What the ratio is of.
  std::chrono::nanoseconds measured{};  ///< In all, loading aside.
  std::optional<Gate> gate;
  std::vector<CompareEntry> entries;
  std::string conclusion;
  std::optional<std::size_t> best;  ///< In `tune`.
  std::string command;              ///< In `tune`: runs the best.
  std::vector<Notice> notices;
};

}  // namespace inferometer
