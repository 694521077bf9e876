#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "result/budgets.hpp"
#include "study/compare/conclusion.hpp"
#include "study/tune.hpp"
#include "study/tune/space.hpp"
#include "study/tune/stages.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Each subject's time in a screening. It is short, because a screening only has to find the clear losers.
constexpr Nanoseconds screening_time = 30ms;
/// Options are tried on the best candidate of each runtime that is within this of the leader.
constexpr double worth_refining = 1.5;
/// One screening is this uncertain, so whatever is within it of the leader goes to the final.
constexpr double too_close = 1.25;
constexpr std::size_t most_finalists = 3;
constexpr std::size_t final_sets = 6;
/// Candidates are screened in batches, because all subjects of a comparison are in memory at once.
constexpr std::size_t largest_batch = 8;

/// Names the fastest candidate that was ruled out only by its outputs, if it might otherwise have won.
std::string describe_near_miss(std::span<const CompareEntry> entries, std::size_t best) {
  const CompareEntry* fastest = nullptr;
  for (const CompareEntry& entry : entries) {
    if (entry.error || !entry.ratio || entry.agreement.verdict != Agreement::differ) continue;
    if (*entry.ratio < *(fastest != nullptr ? fastest : &entries[best])->ratio) fastest = &entry;
  }
  if (fastest == nullptr || fastest->agreement.check_passed) return "";
  const std::string distance = describe_distance(*fastest);
  return distance.empty()
             ? ""
             : format(" {} may be faster, but its outputs differ{}. If that is fine, set {}.", fastest->subject.label,
                      distance, fastest->generation ? "--require 'kl<=N'" : "--atol or --require");
}

class TuneSearch {
 public:
  TuneSearch(const Job& job, const StudyContext& context)
      : job_(job), context_(context), time_left_(job.timing.time.value_or(usual_tune_time)) {}

  Tuning run(const std::vector<SubjectSettings>& given) {
    for (const SubjectSettings& candidate : given) {
      if (!candidate.has_sizes_of(given[0]))
        fail(ErrorKind::usage,
             "tune takes one input size. Set it for all subjects or, to find the best batch, add --for throughput");
      for (SubjectSettings& each : runtimes_and_threads(candidate, context_.testbed))
        trials_.push_back({std::move(each)});
    }
    const auto describes = [](const SubjectSettings& each) { return describes_its_inputs(each.subject); };
    if (const auto first = std::ranges::find_if(given, describes); first != given.begin() && first != given.end())
      lender_ = *first;
    reserve_ = time_left_ / 2;
    screen(1);
    refine();
    revisit_threads();
    while (true) {
      // The best of many looks better than it is, so the reported gain comes from measurements that chose nothing.
      std::size_t challenger = choose_challenger();
      if (challenger != 0 && !meets_budgets(challenger)) continue;
      if (challenger == 0 && !meets_budgets(0)) challenger = fastest_within_budgets();
      if (challenger == 0)
        return conclude(compare_with_default({}, "confirmed", std::nullopt, share_of_time(1, 250ms)), 0);
      // A slow model needs its several sets, even if the search has used up the time.
      const double slower_ms = std::max(trials_[0].entry->latency.mean_ms, trials_[challenger].entry->latency.mean_ms);
      const Nanoseconds run = job_.timing.pause + from_ms(slower_ms);
      const Nanoseconds time = std::max(share_of_time(2, std::max(usual_comparison_time, 40 * run)), 6 * run);
      CompareResult result = compare_with_default({challenger}, "confirmed", std::nullopt, time);
      if (trials_[challenger].entry->is_sound()) return conclude(std::move(result), challenger);
    }
  }

 private:
  struct TuningTrial {
    SubjectSettings candidate;
    std::size_t parent = 0;             ///< The trial that it differs from by one option, or the default.
    std::optional<CompareEntry> entry;  ///< From the last comparison that it was in.
    std::optional<std::vector<BudgetCheck>> budgets;
    bool is_ruled_out = false;  ///< By a budget. The default never is, since the others are set against it.

    /// Its time over the default's; infinite if it cannot win.
    double score() const {
      return entry && entry->is_sound() && !is_ruled_out && entry->ratio &&
                     entry->subject.runtime.lacks_instructions.empty()
                 ? *entry->ratio
                 : HUGE_VAL;
    }
  };

  /// A model's entry, and the runtime and library that run it. Two releases of one runtime are tuned apart.
  using TunedBuild = std::tuple<fs::path, std::string, std::string, std::string>;

  TunedBuild build_of(const TuningTrial& trial) {
    const auto& runtime = trial.entry->subject.runtime;
    return {trial.candidate.subject.model, trial.candidate.subject.entry, runtime.name, runtime.library};
  }

  /// Divides the time that is left among this many subjects, giving each at most `most`.
  Nanoseconds share_of_time(std::size_t subjects, Nanoseconds most) const {
    return std::clamp(time_left_ / static_cast<std::int64_t>(subjects), Nanoseconds(1ms), most);
  }

  /// Compares these trials with the default, which is trial 0.
  CompareResult compare_with_default(std::vector<std::size_t> indices, const std::string& stage,
                                     std::optional<std::size_t> sets, Nanoseconds time_each) {
    indices.insert(indices.begin(), 0);
    Job job = job_;
    job.subjects.clear();
    for (const std::size_t i : indices) job.subjects.push_back(trials_[i].candidate);
    if (lender_ && std::ranges::count(job.subjects, lender_->label, &SubjectSettings::label) == 0)
      job.subjects.push_back(*lender_);
    job.timing.processes = sets;
    job.timing.time = time_each;
    CompareResult result = compare_candidates(job, stage, context_);
    time_left_ -= result.measured;
    for (std::size_t i = 0; i < indices.size(); ++i) trials_[indices[i]].entry = result.entries[i];
    return result;
  }

  bool meets_budgets(std::size_t index) {
    TuningTrial& trial = trials_[index];
    if (!trial.budgets)
      trial.budgets = check_budgets(trial.candidate, index == 0 ? nullptr : &*trial.entry, job_, context_);
    const bool meets = !trial.entry->error && verdict_of(*trial.budgets) <= BudgetVerdict::met;
    trial.is_ruled_out = !meets && index != 0;
    return meets;
  }

  /// The default if there is none.
  std::size_t fastest_within_budgets() {
    for (const std::size_t index : ranking()) {
      if (std::isfinite(trials_[index].score()) && meets_budgets(index)) return index;
    }
    return 0;
  }

  /// Screens the trials from `first` on, and drops those for which there is no time.
  void screen(std::size_t first) {
    for (std::size_t next = first; next < trials_.size();) {
      if (time_left_ <= reserve_ && next > 1) {
        untried_ += trials_.size() - next;
        trials_.resize(next);
        return;
      }
      std::vector<std::size_t> batch;
      while (next < trials_.size() && batch.size() < largest_batch) batch.push_back(next++);
      compare_with_default(batch, "screened", 1, share_of_time(2 * (batch.size() + 1), screening_time));
    }
    if (!trials_[0].entry) compare_with_default({}, "screened", 1, screening_time);
  }

  std::vector<std::size_t> ranking() const {
    std::vector<std::size_t> order(trials_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return trials_[i].score(); });
    return order;
  }

  /// Changes one option at a time, and goes on from a variant only while that pays.
  void refine() {
    std::vector<std::size_t> bases;
    std::set<TunedBuild> seen;
    const std::vector<std::size_t> order = ranking();
    for (const std::size_t i : order) {
      if (trials_[i].score() > worth_refining * trials_[order[0]].score()) break;
      if (seen.insert(build_of(trials_[i])).second) bases.push_back(i);
    }
    while (!bases.empty()) {
      const std::size_t first = trials_.size();
      for (const std::size_t base : bases) {
        for (SubjectSettings& variant :
             option_variants(trials_[base].candidate, trials_[base].entry->subject.runtime.name)) {
          trials_.push_back({std::move(variant), base});
        }
      }
      const double to_beat = trials_[ranking()[0]].score() / (1 + job_.margin);
      screen(first);
      // Values that are for another kind of machine or model are not worth a row.
      const auto refused = [](const TuningTrial& trial) {
        const auto& error = trial.entry->error;
        return error && (error->kind == ErrorKind::unavailable || error->kind == ErrorKind::usage);
      };
      trials_.erase(std::remove_if(trials_.begin() + static_cast<std::ptrdiff_t>(first), trials_.end(), refused),
                    trials_.end());
      const std::size_t leader = ranking()[0];
      bases.clear();
      if (leader >= first && trials_[leader].score() < to_beat) bases.push_back(leader);
    }
  }

  /// Options can change which number of threads is best, so the leader's are tried with the other numbers too.
  void revisit_threads() {
    const TuningTrial leader = trials_[ranking()[0]];
    const auto is_relative = [&](const TuningTrial& trial) { return build_of(trial) == build_of(leader); };
    const std::size_t first = trials_.size();
    for (std::size_t i = 0; i < first && leader.entry->is_sound(); ++i) {
      SubjectSettings variant = trials_[i].candidate;
      if (!is_relative(trials_[i]) || variant.subject.threads == leader.candidate.subject.threads) continue;
      for (const auto& [name, value] : leader.candidate.subject.options) {
        if (variant.subject.options.emplace(name, value).second) variant.label += format("@{}={}", name, value);
      }
      if (variant.label != trials_[i].candidate.label) trials_.push_back({std::move(variant), i});
    }
    screen(first);
  }

  /// Compares the leading trials side by side. Returns the one to confirm against the default, or 0 if none gains.
  std::size_t choose_challenger() {
    std::vector<std::size_t> finalists = ranking();
    const double limit = too_close * trials_[finalists[0]].score();
    std::erase_if(finalists, [&](std::size_t i) {
      const bool gains = trials_[i].score() < trials_[trials_[i].parent].score() * (1 - job_.margin / 2);
      return !gains || trials_[i].score() > limit;
    });
    finalists.resize(std::min(finalists.size(), most_finalists));
    // An option that does nothing can lead by luck, so it must beat the subject without it side by side.
    for (std::size_t i = finalists.empty() ? 0 : trials_[finalists[0]].parent; i != 0; i = trials_[i].parent) {
      if (std::ranges::count(finalists, i) == 0 && trials_[i].entry->is_sound()) finalists.push_back(i);
    }
    if (finalists.size() > 1)
      compare_with_default(finalists, "final", final_sets, share_of_time(2 * (finalists.size() + 1), 300ms));
    if (std::ranges::any_of(finalists, [&](std::size_t i) { return !trials_[i].entry->is_sound(); }))
      return choose_challenger();
    // The earliest has the fewest changes, and a later one must beat it by half the margin.
    std::ranges::sort(finalists);
    std::size_t challenger = finalists.empty() ? 0 : finalists[0];
    for (const std::size_t i : finalists) {
      if (trials_[i].score() * (1 + job_.margin / 2) < trials_[challenger].score()) challenger = i;
    }
    return challenger != 0 && trials_[challenger].score() < 1 - job_.margin / 2 ? challenger : 0;
  }

  Tuning conclude(CompareResult result, std::size_t challenger) {
    const CompareEntry& confirmed = *trials_[challenger].entry;
    const std::size_t best = confirmed.speed == Speed::faster || !meets_budgets(0) ? challenger : 0;
    result.entries.clear();
    for (TuningTrial& trial : trials_)
      result.entries.emplace_back(*trial.entry).budgets = trial.budgets.value_or(std::vector<BudgetCheck>());
    result.best = best;
    const std::string& start = trials_[0].candidate.label;
    if (best != 0) {
      result.conclusion = format("Use {}: on fresh measurements it takes {}, and the outputs {}.{}",
                                 confirmed.subject.label, describe_ratio_to(*confirmed.ratio, start),
                                 describe_agreement(confirmed), describe_drawbacks(confirmed, result.entries[0]));
    } else if (!meets_budgets(0)) {
      result.conclusion = format("None of {} is shown to meet the budget.", count_of(trials_.size(), "candidate"));
    } else if (confirmed.speed == Speed::inconclusive) {
      result.conclusion = format(
          "Keep {} for now: {} took {}, which is not clearly faster; `compare` with a longer --time may settle it.",
          start, confirmed.subject.label, describe_ratio(*confirmed.ratio));
    } else {
      result.conclusion =
          format("Keep {} as it is: of {} tried, none is clearly faster with the same outputs{}.", start,
                 count_of(trials_.size() - 1, "other"), result.entries[0].budgets.empty() ? "" : " within the budget");
    }
    result.conclusion += conclude_budgets(result.entries[best].budgets, result.entries[best].subject.label);
    result.conclusion += describe_near_miss(result.entries, best);
    for (std::size_t i = 1; i < result.entries.size(); ++i) {
      if (result.entries[i].stage != "confirmed") withdraw_ratio(result.entries[i]);
    }
    if (untried_ != 0) result.notices.push_back(cut_short_notice(untried_));
    return {std::move(result), trials_[best].candidate};
  }

  const Job& job_;
  const StudyContext& context_;
  Nanoseconds time_left_;
  Nanoseconds reserve_{};  ///< Kept for the final and the confirmation.
  std::vector<TuningTrial> trials_;
  std::optional<SubjectSettings> lender_;  ///< It is in every comparison, since it describes the default's inputs.
  std::size_t untried_ = 0;
};

}  // namespace

Tuning tune_latency(const Job& job, const StudyContext& context) { return TuneSearch(job, context).run(job.subjects); }

}  // namespace inferometer
