#include <algorithm>

#include "core/errors.hpp"
#include "result/budgets.hpp"
#include "stats/paired.hpp"
#include "study/compare/conclusion.hpp"
#include "study/compare/output_pass.hpp"
#include "study/tune.hpp"
#include "study/tune/item_check.hpp"
#include "study/tune/screening.hpp"
#include "study/tune/space.hpp"
#include "study/tune/stages.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_rivals = 3;
constexpr std::string_view items_interact = "an item's outputs depend on the others in its batch";

struct Meeting {
  std::size_t sets = 0;
  Nanoseconds time{};  ///< For each subject.
};

/// Loading costs more than measuring, and the processes of one candidate differ far less than its moments do.
constexpr Meeting final_meeting{2, 1200ms};
/// Most gains are large enough for the first.
constexpr Meeting brief_meeting{3, 300ms};
constexpr Meeting long_meeting{8, 2500ms};

class ThroughputSearch {
 public:
  ThroughputSearch(const Job& job, const StudyContext& context)
      : context_(context), screening_(job, context), job_(screening_.job()), default_(&screening_.default_rung()) {}

  Tuning run() {
    while (true) {
      screening_.explore();
      Rung* winner = choose();
      if (winner != nullptr && !meets_budgets(*winner)) continue;
      CompareResult result = confirm(winner != nullptr ? *winner : *default_, brief_meeting);
      if (winner != nullptr && winner->entry->is_sound() && winner->entry->speed == Speed::inconclusive)
        result = confirm(*winner, long_meeting);
      if (winner != nullptr && !winner->entry->is_sound()) {
        screening_.rule_out_like(*winner);
      } else if (winner != nullptr && batch_changes_outputs(*winner)) {
        screening_.rule_out_other_batches(*winner);
      } else {
        return conclude(std::move(result), winner);
      }
    }
  }

 private:
  CompareResult side_by_side(Job job, const std::string& stage, Meeting meeting) const {
    job.timing.processes = meeting.sets;
    job.timing.time = std::min(meeting.time, job_.timing.time.value_or(usual_tune_time) / 12);
    job.timing.warmup = 1;  // the turns of a comparison have untimed runs of their own
    return compare_candidates(job, stage, context_);
  }

  /// The leaders meet side by side. Returns null if no candidate is left.
  Rung* choose() {
    std::vector<Rung*> rivals = screening_.ranking();
    if (rivals.empty()) return nullptr;
    const double least = rivals[0]->rate() / near_the_leader;
    std::erase_if(rivals, [&](const Rung* each) { return each->rate() < least; });
    rivals.resize(std::min(rivals.size(), most_rivals));
    if (rivals.size() > 1) {
      Job job = job_;
      job.criteria = {.ignores_all = true};  // only the winner's outputs matter
      job.subjects.clear();
      for (const Rung* each : rivals) job.subjects.push_back(each->candidate);
      try {
        const CompareResult result = side_by_side(std::move(job), "final", final_meeting);
        for (std::size_t i = 0; i < rivals.size(); ++i) rivals[i]->entry.emplace(result.entries[i]).agreement = {};
      } catch (const Error& error) {
        if (rivals[0] == default_) throw;
        rivals[0]->entry->error = {error.kind(), error.what()};  // a comparison ends if its first subject fails
        return choose();
      }
    }
    Rung* best = std::ranges::max(rivals, {}, &Rung::merit);
    return best->rate() > 0 ? best : choose();
  }

  bool meets_budgets(Rung& rung) {
    if (rung.budgets.empty())
      rung.budgets = check_budgets(rung.candidate, &rung == default_ ? nullptr : &*rung.entry, job_, context_);
    if (rung.has_run() && verdict_of(rung.budgets) <= BudgetVerdict::met) return true;
    screening_.rule_out_from(rung);
    return false;
  }

  /// Measures both afresh, since the best of many looks better than it is. The outputs are checked against those of the
  /// default at the winner's batch or, if the default's batch is fixed, at that one.
  CompareResult confirm(Rung& winner, Meeting meeting) {
    Job job = job_;
    job.subjects = {default_->candidate};
    const bool has_other_batch = winner.ladder != 0 && !winner.candidate.has_sizes_of(default_->candidate);
    const bool goes_to_default = has_other_batch && batch_dimensions(default_->candidate).empty();
    if (has_other_batch) {
      const Rung& moved = goes_to_default ? winner : *default_;
      job.subjects.emplace_back(moved.candidate).dims = (goes_to_default ? *default_ : winner).candidate.dims;
    }
    if (&winner != default_) job.subjects.push_back(winner.candidate);
    CompareResult result = side_by_side(std::move(job), "confirmed", meeting);
    default_->entry = result.entries.front();
    winner.entry = result.entries.back();
    if (goes_to_default) winner.entry->agreement = result.entries[1].agreement;
    if (&winner != default_ && winner.has_run()) set_ratio(*winner.entry, result.confidence);
    return result;
  }

  /// The winner agrees with the default at one batch, so it is enough to try one of them at both.
  bool batch_changes_outputs(Rung& winner) {
    if (job_.criteria.ignores_all || winner.entry->items_per_run == default_->entry->items_per_run) return false;
    const bool default_is_fixed = batch_dimensions(default_->candidate).empty();
    const SubjectSettings& open = (default_is_fixed ? winner : *default_).candidate;
    SubjectSettings moved = open;
    moved.dims = (default_is_fixed ? *default_ : winner).candidate.dims;
    const CheckSummary summary = check_items(open, moved, job_, context_);
    if (summary.passed) return false;
    AgreementRecord& agreement = winner.entry->agreement = {};
    take_summary(agreement, summary);
    agreement.verdict = Agreement::differ;
    agreement.gate = Gate::fail;
    agreement.reason = items_interact;
    return true;
  }

  /// Gives the winner its time for an item, over the default's.
  void set_ratio(CompareEntry& winner, double confidence) const {
    const CompareEntry& usual = *default_->entry;
    withdraw_ratio(winner);
    winner.ratio = *usual.items_per_s / *winner.items_per_s;
    winner.ratio_interval = interval_of_ratio({*usual.items_per_s, usual.set_items_per_s},
                                              {*winner.items_per_s, winner.set_items_per_s}, confidence);
    winner.speed = speed_verdict(winner.ratio_interval, job_.margin);
  }

  std::string describe(const Rung* winner, const Rung& best) {
    const std::string& start = default_->candidate.label;
    const CompareEntry& entry = *best.entry;
    const std::string rate = format("{} items a second, in runs of {}", format_number(*entry.items_per_s),
                                    format_ms(entry.latency.median_ms));
    if (&best != default_) {
      // The default at another batch is itself what the outputs are checked against.
      return format("Use {}: on fresh measurements it does {}. That is {} times as many as {}{}.", entry.subject.label,
                    rate, format_number(1 / *entry.ratio), start,
                    best.ladder == 0 ? "" : ", and the outputs " + describe_agreement(entry));
    }
    if (verdict_of(best.budgets) > BudgetVerdict::met) return "No candidate is shown to meet the budget.";
    if (winner == nullptr || winner == default_ || winner->entry->speed != Speed::inconclusive)
      return format("Keep {} as it is: it does {}, and none with the same outputs clearly does more{}.", start, rate,
                    best.budgets.empty() ? "" : " within the budget");
    return format("Keep {} for now: it does {}. {} did {}, which is not clearly more on this machine.", start, rate,
                  winner->candidate.label, format_number(*winner->entry->items_per_s));
  }

  /// Names the candidate that did most, if only its outputs ruled it out.
  std::string describe_near_miss(const Rung& best) const {
    const CompareEntry* most = &*best.entry;
    for (const Rung* rung : screening_.measured()) {
      const CompareEntry& entry = *rung->entry;
      if (rung->has_run() && entry.stage == "confirmed" && !entry.is_sound() && entry.items_per_s > most->items_per_s)
        most = &entry;
    }
    if (most == &*best.entry) return "";
    const std::string cause =
        most->agreement.reason == items_interact
            ? format(", as {}. To accept that, add --require 'cosine>=0.99' or the like", items_interact)
            : "";
    return format(" {} did {}, but its outputs {}{}{}.", most->subject.label, format_number(*most->items_per_s),
                  most->agreement.verdict == Agreement::differ ? "differ" : "cannot be compared",
                  describe_distance(*most), cause);
  }

  Tuning conclude(CompareResult result, Rung* winner) {
    const bool has_challenger = winner != nullptr && winner != default_;
    const bool wins = has_challenger && (winner->entry->speed == Speed::faster || !meets_budgets(*default_));
    if (!has_challenger) meets_budgets(*default_);
    const Rung& best = wins ? *winner : *default_;

    result.entries.clear();
    for (const Rung* rung : screening_.measured()) {
      if (rung == &best) result.best = result.entries.size();
      CompareEntry& entry = result.entries.emplace_back(*rung->entry);
      entry.baseline = 0;
      entry.budgets = rung->budgets;
      if (rung == default_ || rung == winner) continue;
      withdraw_ratio(entry);
      if (entry.stage == "confirmed") entry.stage = "final";
    }
    result.statistic = "time for an item";
    result.conclusion = describe(winner, best) + conclude_budgets(best.budgets, wins ? "It" : best.candidate.label) +
                        describe_near_miss(best);
    std::erase_if(result.notices, [](const Notice& each) { return each.code == "unlike_threads"; });
    for (const Notice& notice : screening_.notices()) add_notice(result.notices, notice);
    return {std::move(result), best.candidate};
  }

  const StudyContext& context_;
  BatchScreening screening_;
  const Job& job_;
  Rung* default_;
};

}  // namespace

Tuning tune_throughput(const Job& job, const StudyContext& context) { return ThroughputSearch(job, context).run(); }

}  // namespace inferometer
