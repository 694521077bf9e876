#pragma once

#include <algorithm>

#include "inferometer/records/budget.hpp"
#include "inferometer/records/check.hpp"
#include "inferometer/records/subject.hpp"
#include "inferometer/records/timing.hpp"

// These records set one subject against its baseline.

namespace inferometer {

enum class Speed { baseline, faster, slower, equivalent, inconclusive };
constexpr auto value_names(Speed /*tag*/) {
  return std::array{"baseline", "faster", "slower", "equivalent", "inconclusive"};
}

enum class Agreement { agree, differ, not_comparable };
constexpr auto value_names(Agreement /*tag*/) { return std::array{"agree", "differ", "not-comparable"}; }

/// The values run from best to worst.
enum class Gate { pass, undecided, fail };
constexpr auto value_names(Gate /*tag*/) { return std::array{"pass", "undecided", "fail"}; }

struct InputPair {
  std::string baseline;
  std::string input;
  std::string matched_by;
};

struct OutputPair {
  std::string baseline;
  std::string output;
  std::string matched_by;
};

struct AgreementRecord {
  Agreement verdict = Agreement::not_comparable;
  NullableText reason;  ///< Why the outputs do not agree.
  std::vector<OutputPair> mapping;
  std::uint64_t cases = 0;
  std::optional<double> max_abs_error;
  std::optional<Score> top1_agreement;
  std::vector<OutputCheck> outputs;

  FieldsBelow<Presence::added> added;
  std::vector<InputPair> input_mapping;
  NullableText scores;
  std::vector<RequirementCheck> requirements;
  std::vector<std::string> ignored;
  std::optional<double> kl;          ///< The mean divergence from the baseline over the new tokens, in nats.
  std::optional<double> perplexity;  ///< Of the baseline's new tokens.

  FieldsBelow<Presence::never> unsaved;
  Gate gate = Gate::fail;  ///< The best that the outputs allow.
  bool shares_weights = false;
  bool check_passed = true;  ///< Every output was in tolerance, and every requirement was met.
};

struct CaseRatio {
  std::string name;
  double ratio = 1;
  std::uint64_t rounds = 0;  ///< If 0, the ratio is of one run on each side.
  bool worse = false;        ///< The ratio is clearly above that of all cases together.

  FieldsBelow<Presence::added> added;
  NullableText shapes;  ///< Of its inputs, if the cases differ in them.
};

/// The tail, which a ratio of total times does not show.
struct SlowRuns {
  std::optional<double> mean_ratio;
  std::uint64_t rounds = 0;
  std::uint64_t spikes = 0;           ///< Rounds in which the subject's slowest run was far above the baseline's.
  std::uint64_t baseline_spikes = 0;  ///< Rounds in which it was the other way round.
  bool worse = false;
};

/// One phase of a language model's requests, against the baseline's.
struct PhaseRatio {
  double ratio = 1;
  std::optional<Interval> ratio_interval;
  Speed speed = Speed::inconclusive;
};

/// Why a layer that is out of tolerance does not count as diverging.
enum class Excuse {
  vanishes,  ///< Later layers show nothing of it.
  rounding,  ///< Both sides are quantised, and it is no more than rounding that has built up.
  ignored,   ///< It leads only to outputs that the user ignores.
};
constexpr auto value_names(Excuse /*tag*/) { return std::array{"vanishes", "rounding", "ignored"}; }

/// One of the baseline's inner tensors, against the subject's. Each figure is that of its worst case, and is empty for
/// another shape, or for NaN or infinity on one side.
struct LayerRecord {
  std::string name;
  std::string operator_;
  std::optional<double> cosine;
  std::optional<double> max_abs_error;
  bool passed = true;
  std::optional<double> relative_error;  ///< The norm of the error over that of the baseline's values.
  std::optional<Excuse> excuse;
  std::string counterpart;             ///< The subject's name for it.
  std::string matched_by;              ///< "name", "value" or "order", with any change of layout.
  std::vector<std::string> after;      ///< The operators that lead to it and have no counterpart, the nearest last.
  std::vector<std::string> own_after;  ///< The same, of the subject's operators.

  /// Such as "Conv+Relu".
  std::string operators() const {
    std::string text;
    constexpr std::size_t most_named = 3;
    if (after.size() > most_named) text = "...+";
    for (std::size_t i = after.size() - std::min(after.size(), most_named); i < after.size(); ++i)
      text += after[i] + '+';
    return text + operator_;
  }
};

struct LayerSummary {
  std::uint64_t unpaired = 0;      ///< Of the baseline's layers.
  std::uint64_t own_unpaired = 0;  ///< Of the subject's.
  std::vector<std::string>
      fused;           ///< Layers that differ only while the runtime fuses them. The last is the first divergent.
  NullableText doubt;  ///< Why no layer is named, though the models may part.
};

struct CompareEntry {
  SubjectRecord subject;
  std::size_t baseline = 0;  ///< An index into the entries. A baseline has its own.

  FieldsBelow<Presence::if_present> if_present;
  std::string stage;             ///< How far the subject got in `tune`.
  std::optional<Failure> error;  ///< An entry that has one has none of the fields below.

  FieldsBelow<Presence::always> always;
  std::vector<TensorRecord> inputs;
  Latency latency;
  Memory memory;
  std::optional<double> ratio;
  std::optional<Interval> ratio_interval;
  Speed speed = Speed::inconclusive;
  NullableText doubt;                 ///< Why the speed is inconclusive.
  std::optional<double> more_time_s;  ///< About how much more measuring of each subject would settle it.
  std::optional<SlowRuns> slow_runs;
  AgreementRecord agreement;
  std::optional<Score> top1;
  std::optional<Gate> gate;

  FieldsBelow<Presence::added> added;
  LoadRecord load;
  std::optional<std::uint64_t> could_miss_one_in;  ///< A slow run that is rarer than this may not have come.
  std::vector<CaseRatio> cases;
  std::vector<LayerRecord> layers;  ///< With --layers, the paired ones in the baseline's order.
  NullableText first_divergent;
  NullableText largest_jump;
  std::optional<LayerSummary> layer_summary;
  double items_per_run = 1;           ///< The size of the batch.
  std::optional<double> items_per_s;  ///< Of all instances together.
  std::vector<BudgetCheck> budgets;

  FieldsBelow<Presence::if_present> of_language_models;
  std::optional<GenerationRecord> generation;
  std::optional<PhaseRatio> first_token_ratio;
  std::optional<PhaseRatio> per_token_ratio;

  FieldsBelow<Presence::never> unsaved;
  std::string steering;                 ///< Which generated values decide how much work is done.
  std::vector<double> set_items_per_s;  ///< In each set of processes.

  /// Whether the subject may stand in for the baseline, speed aside.
  bool is_sound() const { return !error && agreement.gate == Gate::pass; }
};

}  // namespace inferometer
