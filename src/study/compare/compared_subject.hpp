#pragma once

#include "accuracy/reference.hpp"
#include "data/input_pairing.hpp"
#include "inferometer/records/compare.hpp"
#include "stats/paired.hpp"
#include "study/budgets.hpp"
#include "study/compare/overlap.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// How a subject spends its turn in a round.
struct TurnPlan {
  std::uint64_t lead_runs = 0;  ///< Untimed, to win the caches back from the other subjects.
  std::uint64_t timed_runs = 1;
  Nanoseconds run_time{};    ///< The mean over the cases.
  bool works_alone = false;  ///< Whether the calling thread does all the work.
};

/// What was learnt of a subject's outputs, beside how far they are from the baseline's.
struct OutputFindings {
  std::string obstacle;                  ///< Why they could not be compared.
  std::set<std::string> unstable;        ///< The outputs that changed beyond tolerance on the same inputs.
  std::vector<Reference> of_first_case;  ///< Later processes must give these outputs again.
  bool from_random_inputs = false;
  std::string untested;  ///< What a generated case has that it could not run, such as "a padded mask".
  std::string steering;  ///< Which generated values decide how much work it does.
};

/// What a target's inputs hold.
struct FedCase {
  std::size_t index = 0;
  std::vector<Shape> shapes;
};

/// All that a comparison keeps for one subject: its target, its measurements so far, and its entry in the result.
struct ComparedSubject {
  CompareEntry entry;
  std::string name_in_samples;  ///< Its label, numbered if an earlier subject has the same.
  bool is_baseline = false;
  std::size_t group = 0;  ///< The position of its Group among all groups.
  std::optional<ResolvedSubject> resolved;
  ComparedSubject* lender = nullptr;  ///< The subject that describes its inputs, if it cannot.
  std::unique_ptr<Target> target;
  std::optional<FedCase> fed;
  std::size_t stream_position = 0;  ///< In a stream, the case that the model's state is ready for.
  std::vector<InputSource> input_sources;
  std::optional<Cases> own_cases;  ///< Set only if it cannot take the shared inputs.
  std::vector<double> case_times;  ///< One run of each case, in nanoseconds.
  OutputFindings outputs;
  std::vector<Notice> notices;
  TurnPlan plan;
  std::vector<Turn> turns;  ///< Those of the current set of processes.
  LatencyRecorder latency;
  std::uint64_t timed_runs = 0;    ///< Those in the ratio.
  std::uint64_t earlier_runs = 0;  ///< The timed runs before the current set.
  std::uint64_t watched_runs = 0;  ///< Those of a lookout that found no slow ones.
  std::uint64_t process_runs = 0;  ///< Of any kind, in the current process.
  std::uint64_t most_process_runs = 0;
  std::uint64_t first_slow_run = 0;   ///< In its process, if a lookout has found slow ones.
  std::set<std::size_t> timed_cases;  ///< Those in `latency`.
  std::vector<ProcessFacts> processes;
  PairedTimes against_baseline;
  std::vector<double> set_run_ns;    ///< In each set, the time that a run added to that of all instances.
  std::vector<double> needed_peaks;  ///< Only for a budget of memory.

  // A subject that generates has the same again for each phase of its requests.
  std::array<std::vector<Turn>, 2> phase_turns;
  std::array<PairedTimes, 2> phases_against_baseline;
  PhaseRecorder phases;

  /// Records a turn whose runs took `first_ns` on average until their first token, or until their launch returned.
  /// Instances are compared by what they get done together, but the phases of a request by their own time.
  void add_turn(const Turn& turn, double first_ns, const Overlap& overlap) {
    turns.push_back(turn);
    turns.back().mean *= overlap.share();
    turns.back().slowest *= overlap.share();
    if (!entry.generation) return;
    for (std::size_t phase = 0; phase < phase_turns.size(); ++phase) {
      Turn& part = phase_turns.at(phase).emplace_back(turn);
      part.mean = part.slowest = std::max(phase == 0 ? first_ns : turn.mean - first_ns, 1.0);
    }
  }
  void add_timed_runs(const Block& block) {
    latency.add(block);
    if (entry.generation) phases.add(block);
  }

  /// Makes one observation of the current set's turns.
  void count_set(const ComparedSubject& baseline) {
    latency.end_process();
    phases.end_process();
    set_run_ns.push_back(weighted_mean(turns));
    earlier_runs = timed_runs;
    if (is_baseline) return;
    against_baseline.add_set(turns, baseline.turns);
    for (std::size_t phase = 0; entry.generation && phase < phase_turns.size(); ++phase)
      phases_against_baseline.at(phase).add_set(phase_turns.at(phase), baseline.phase_turns.at(phase));
  }

  /// Its latency keeps their runs.
  void forget_pairs() {
    against_baseline = {};
    timed_runs = earlier_runs = watched_runs = 0;
  }

  bool waits_only_for_others() const {
    return plan.works_alone && entry.subject.is_one_cpu_thread() &&
           std::ranges::count(resolved->notices(), "helper_processes", &Notice::code) == 0;
  }
  bool is_alive() const { return !entry.error; }
  /// A run that is slow every nth time needs a process of n runs.
  std::uint64_t could_miss_one_in() const {
    return std::min(rarest_seen(timed_runs + watched_runs), most_process_runs);
  }
  std::size_t instances() const { return entry.subject.instances; }
  Evidence evidence() const { return {latency, phases, processes, entry.memory, needed_peaks}; }

  void start(std::size_t padding = 0) { take(resolved->start(padding)); }
  void take(std::unique_ptr<Target> fresh) {
    target = std::move(fresh);
    fed.reset();
    stream_position = 0;
    process_runs = 0;
  }

  /// Calls `step` if the subject is alive, and leaves its target frozen. An Error costs this subject only.
  template <class Step>
  void attempt(Step step) {
    if (!is_alive()) return;
    try {
      step();
      if (target) target->freeze();
    } catch (const Error& error) {
      entry.error = {error.kind(), error.what()};
      target.reset();
    }
  }
};

/// The subjects of one input size, the baseline first.
using GroupSubjects = std::vector<ComparedSubject*>;

inline bool has_instances(const GroupSubjects& subjects) {
  return std::ranges::any_of(subjects, [](const ComparedSubject* each) { return each->instances() > 1; });
}

}  // namespace inferometer
