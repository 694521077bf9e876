#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/size_roles.hpp"
#include "result/budgets.hpp"
#include "stats/paired.hpp"
#include "study/compare/conclusion.hpp"
#include "study/tune.hpp"
#include "study/tune/batches.hpp"
#include "study/tune/space.hpp"
#include "study/tune/stages.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// One process is timed this long, which is enough to tell where a ladder levels off.
constexpr Nanoseconds rung_time = 150ms;
/// A ladder is climbed if one of its rungs comes within this factor of the best of that batch.
constexpr double worth_climbing = 1.25;
/// A larger batch counts as a gain if it does this much more than the smaller ones.
constexpr double least_gain = 1.03;
/// After a run this long, one larger batch without a gain ends a climb. A quicker model gets a second chance.
constexpr double costly_run_ms = 50;
constexpr double near_the_leader = 1.12;
constexpr std::size_t most_rivals = 3;
/// The default warm-up is a few runs, which would double the cost of a rung that is slower than this.
constexpr double quick_run_ms = 10;

struct Meeting {
  std::size_t sets = 0;
  Nanoseconds time{};  ///< For each subject.
};

/// Loading costs more than measuring, and the processes of one candidate differ far less than its moments do.
constexpr Meeting final_meeting{2, 1200ms};
/// Most gains are large enough for the first.
constexpr Meeting brief_meeting{3, 300ms};
constexpr Meeting long_meeting{8, 2500ms};

struct Rung {
  SubjectSettings candidate;
  std::size_t ladder = 0;
  std::size_t step = 0;
  std::optional<CompareEntry> entry;  ///< From its last measurement.
  std::vector<BudgetCheck> budgets;
  bool is_ruled_out = false;
  bool had_second_look = false;

  std::size_t cpus() const { return entry->subject.instances * entry->subject.settings.threads.in_force(); }
  bool has_run() const { return entry && !entry->error; }
  /// Its items in a second; 0 if it cannot win.
  double rate() const { return has_run() && !is_ruled_out ? entry->items_per_s.value_or(0) : 0; }
  /// Runs that are twice as long must do 1% more to be worth it.
  double merit() const { return rate() == 0 ? 0 : rate() / std::pow(1.01, std::log2(entry->latency.median_ms)); }
};

using Ladder = std::vector<Rung>;

CompareEntry entry_of(const RunResult& run) {
  return {.subject = run.subject,
          .inputs = run.inputs,
          .latency = run.latency,
          .memory = run.memory,
          .load = run.load,
          .items_per_run = run.items_per_run,
          .items_per_s = run.items_per_s,
          .generation = run.generation};
}

/// A runtime that refuses the usual open sizes gets smaller ones, and would then seem to do more.
void require_like_items(const CompareEntry& entry, const CompareEntry& usual) {
  const auto size_of_item = [](const CompareEntry& each) {
    return static_cast<double>(element_count(each.inputs.at(0).info.shape)) / each.items_per_run;
  };
  const bool is_guessed = !entry.inputs.empty() && entry.inputs[0].source.ends_with("the first sizes that ran");
  if (is_guessed && !usual.inputs.empty() && size_of_item(entry) != size_of_item(usual))
    fail(ErrorKind::usage, "it did not run at the default's sizes. Give sizes that all can take, with --dim");
}

/// Whether a screening shows this already, with no need for the runs that a percentile takes.
bool is_surely_over(const Budget& budget, const CompareEntry& entry) {
  if (budget.is_of_memory()) return static_cast<double>(entry.memory.steady_bytes) > budget.limit;
  const bool is_of_runs = budget.figure == Budget::Figure::percentile || budget.figure == Budget::Figure::mean;
  return is_of_runs && entry.latency.min_ms > budget.limit;
}

class ThroughputSearch {
 public:
  ThroughputSearch(Job job, const StudyContext& context)
      : job_(std::move(job)),
        context_(context),
        budgets_(budgets_of_search(job_)),
        screening_left_(job_.timing.time.value_or(usual_tune_time) / 2) {
    ThroughputSpace space = throughput_space(job_, context.testbed);
    has_given_sizes_ = space.has_given_sizes;
    for (BatchLadder& candidates : space.ladders) {
      Ladder& ladder = ladders_.emplace_back();
      for (SubjectSettings& each : candidates) ladder.push_back({std::move(each), ladders_.size() - 1, ladder.size()});
    }
    default_ =
        &*std::ranges::find(ladders_[0], job_.subjects[0].label, [](const Rung& each) { return each.candidate.label; });
  }

  Tuning run() {
    screen(*default_);
    if (const auto& error = default_->entry->error) throw Error(error->kind, error->message);
    keep_open_sizes();
    for (Ladder& ladder : ladders_) screen(ladder[0]);
    while (true) {
      explore();
      Rung* winner = choose();
      if (winner != nullptr && !meets_budgets(*winner)) continue;
      CompareResult result = confirm(winner != nullptr ? *winner : *default_, brief_meeting);
      if (winner != nullptr && winner->entry->is_sound() && winner->entry->speed == Speed::inconclusive)
        result = confirm(*winner, long_meeting);
      if (winner == nullptr || winner->entry->is_sound()) return conclude(std::move(result), winner);
      rule_out_like(*winner);
    }
  }

 private:
  /// Gives all candidates the sizes that were chosen for the default, so that none has to try them again.
  void keep_open_sizes() {
    const SubjectSettings& first = default_->candidate;
    const auto is_alike = [&](const SubjectSettings& each) { return each.subject.model == first.subject.model; };
    if (std::ranges::count(notices_, "open_size", &Notice::code) == 0 ||
        !std::ranges::all_of(job_.subjects, is_alike) || !job_.data.inputs.empty() || !job_.data.cases.empty())
      return;
    const std::set<std::string> batch = batch_dimensions(first);
    for (const TensorRecord& input : default_->entry->inputs) {
      for (std::size_t axis = 0; axis < input.info.shape.size(); ++axis) {
        const std::string name = dim_name(input.info, axis);
        if (!name.empty() && !batch.contains(name)) job_.data.dims.emplace(name, input.info.shape[axis]);
      }
    }
  }

  void screen(Rung& rung) {
    if (rung.entry) return;
    if (screening_left_ <= 0ns && &rung != default_) {
      untried_.insert(&rung);
      return;
    }
    Job job = job_;
    job.budgets.clear();
    job.timing.processes = 1;
    job.timing.time = rung_time;
    const Rung& below = rung.step == 0 ? *default_ : ladders_[rung.ladder][0];
    if (below.has_run() && below.entry->latency.mean_ms > quick_run_ms) job.timing.warmup = 1;
    try {
      const RunResult run = run_candidate(rung.candidate, std::move(job), rung.candidate.label, context_);
      rung.entry = entry_of(run);
      if (&rung == default_) notices_ = run.notices;
      require_like_items(*rung.entry, *default_->entry);
      rung.is_ruled_out |=
          !rung.entry->subject.runtime.lacks_instructions.empty() ||
          std::ranges::any_of(budgets_, [&](const Budget& each) { return is_surely_over(each, *rung.entry); });
      screening_left_ -= std::max(rung_time, Nanoseconds(std::llround(rung.entry->latency.mean_ms * 1e6)));
    } catch (const Error& error) {
      rung.entry = {.subject = {.label = rung.candidate.label}, .error = Failure{error.kind(), error.what()}};
    }
    rung.entry->stage = "screened";
  }

  /// Those that can win, the best first.
  std::vector<Rung*> ranking() {
    std::vector<Rung*> order;
    for (Ladder& ladder : ladders_) {
      for (Rung& rung : ladder) {
        if (rung.rate() > 0) order.push_back(&rung);
      }
    }
    std::ranges::stable_sort(order, std::greater{}, &Rung::merit);
    return order;
  }

  /// Goes up until a batch fails, breaks a budget or, unless `to_the_top`, gains no more.
  void climb(Ladder& ladder, bool to_the_top) {
    double best = 0;
    int idle_steps = 0;
    for (Rung& rung : ladder) {
      screen(rung);
      if (rung.rate() == 0) return;
      idle_steps = rung.rate() > best * least_gain ? 0 : idle_steps + 1;
      // Each step gains less than the one before, so a ladder that one more like it would leave behind stays there.
      const bool lags =
          best > 0 && rung.rate() * std::max(rung.rate() / best, 1.0) * near_the_leader < ranking()[0]->rate();
      best = std::max(best, rung.rate());
      const bool is_costly = rung.entry->latency.mean_ms > costly_run_ms;
      if (!to_the_top && (idle_steps >= 2 || (is_costly && (lags || idle_steps != 0)))) return;
    }
  }

  /// Climbs the ladders that are near the best at the smallest batch, and then those that are so at the best batch.
  void explore() {
    climb_near_best_at(0);
    const std::vector<Rung*> order = ranking();
    if (order.empty()) return;
    const Rung& leader = *order[0];
    for (Ladder& ladder : ladders_) {
      if (leader.step < ladder.size() && may_catch_up(ladder, leader)) look_again(ladder[leader.step], leader);
    }
    climb_near_best_at(leader.step);
  }

  /// Where batches gain the leader little, they will not lift a ladder that starts far below it on fewer CPUs.
  bool may_catch_up(const Ladder& ladder, const Rung& leader) const {
    if (ladder[0].rate() == 0) return false;
    const double gain = leader.rate() / ladders_[leader.ladder][0].rate();
    return ladder[0].cpus() >= leader.cpus() || ladder[0].rate() * gain * gain * worth_climbing > leader.rate();
  }

  /// The machine may have been slow during a screening, so one that rules a candidate out gets a second, and the better
  /// of them counts.
  void look_again(Rung& rung, const Rung& leader) {
    screen(rung);
    if (rung.rate() == 0 || rung.rate() * near_the_leader > leader.rate() || std::exchange(rung.had_second_look, true))
      return;
    const Rung first = rung;
    rung.entry.reset();
    screen(rung);
    if (rung.rate() < first.rate()) rung = first;
    untried_.erase(&rung);
  }

  void climb_near_best_at(std::size_t step) {
    std::vector<Ladder*> order;
    for (Ladder& ladder : ladders_) {
      if (step < ladder.size() && ladder[step].rate() > 0) order.push_back(&ladder);
    }
    std::ranges::stable_sort(order, std::greater{}, [&](const Ladder* each) { return (*each)[step].rate(); });
    const double least = order.empty() ? 0 : (*order[0])[step].rate() / worth_climbing;
    for (Ladder* ladder : order) {
      // Each size that the user names is tried at least once.
      if ((*ladder)[step].rate() >= least) climb(*ladder, has_given_sizes_ && step == 0 && ladder == order[0]);
    }
  }

  CompareResult side_by_side(Job job, const std::string& stage, Meeting meeting) const {
    job.timing.processes = meeting.sets;
    job.timing.time = meeting.time;
    job.timing.warmup = 1;  // the turns of a comparison have untimed runs of their own
    return compare_candidates(job, stage, context_);
  }

  /// The leaders meet side by side. Returns null if no candidate is left.
  Rung* choose() {
    std::vector<Rung*> rivals = ranking();
    if (rivals.empty()) return nullptr;
    const double least = rivals[0]->rate() / near_the_leader;
    std::erase_if(rivals, [&](const Rung* each) { return each->rate() < least; });
    rivals.resize(std::min(rivals.size(), most_rivals));
    if (rivals.size() > 1) {
      Job job = job_;
      job.criteria = {.ignores_all = true};  // only the winner's outputs matter
      job.subjects.clear();
      for (const Rung* each : rivals) job.subjects.push_back(each->candidate);
      CompareResult result = side_by_side(std::move(job), "final", final_meeting);
      for (std::size_t i = 0; i < rivals.size(); ++i) rivals[i]->entry.emplace(result.entries[i]).agreement = {};
    }
    Rung* best = std::ranges::max(rivals, {}, &Rung::merit);
    return best->rate() > 0 ? best : choose();
  }

  /// A larger batch on the same ladder would not meet them either.
  bool meets_budgets(Rung& rung) {
    if (rung.budgets.empty()) rung.budgets = check_budgets(rung.candidate, job_, context_);
    if (verdict_of(rung.budgets) <= BudgetVerdict::met) return true;
    for (Rung& each : std::span(ladders_[rung.ladder]).subspan(rung.step)) each.is_ruled_out = true;
    return false;
  }

  /// Wrong outputs come from the model, the runtime or its options, so other counts and sizes would give them too.
  void rule_out_like(Rung& unsound) {
    const auto kind_of = [](const Rung& each) {
      const Subject& subject = each.candidate.subject;
      return std::tie(subject.model, subject.entry, subject.runtime, subject.library, subject.device, subject.precision,
                      subject.options);
    };
    unsound.is_ruled_out = true;
    for (Ladder& ladder : ladders_) {
      for (Rung& each : ladder)
        each.is_ruled_out |= kind_of(each) == kind_of(unsound) && kind_of(each) != kind_of(*default_);
    }
  }

  /// Measures both afresh, since the best of many looks better than it is. The outputs are checked against those of the
  /// default at the winner's batch.
  CompareResult confirm(Rung& winner, Meeting meeting) {
    Job job = job_;
    job.subjects = {default_->candidate};
    SubjectSettings reference = default_->candidate;
    reference.dims = winner.candidate.dims;
    if (winner.ladder != 0 && !reference.has_sizes_of(default_->candidate)) job.subjects.push_back(reference);
    if (&winner != default_) job.subjects.push_back(winner.candidate);
    CompareResult result = side_by_side(std::move(job), "confirmed", meeting);
    default_->entry = result.entries.front();
    winner.entry = result.entries.back();
    if (&winner != default_ && winner.has_run()) set_ratio(*winner.entry, result.confidence);
    return result;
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
      return format("Use {}: on fresh measurements it does {}. That is {} times as many as {}, and the outputs {}.",
                    entry.subject.label, rate, format_number(1 / *entry.ratio), start, describe_agreement(entry));
    }
    if (verdict_of(best.budgets) > BudgetVerdict::met) return "No candidate is shown to meet the budget.";
    if (winner == nullptr || winner == default_ || winner->entry->speed != Speed::inconclusive)
      return format("Keep {} as it is: it does {}, and none that was tried clearly does more.", start, rate);
    return format("Keep {} for now: it does {}. {} did {}, which is not clearly more on this machine.", start, rate,
                  winner->candidate.label, format_number(*winner->entry->items_per_s));
  }

  Tuning conclude(CompareResult result, Rung* winner) {
    const bool has_challenger = winner != nullptr && winner != default_;
    result.entries.clear();
    for (Ladder& ladder : ladders_) {
      for (Rung& rung : ladder) {
        if (!rung.entry || &rung == default_) continue;
        rung.entry->baseline = 0;
        if (&rung == winner) continue;
        withdraw_ratio(*rung.entry);
        if (rung.entry->stage == "confirmed") rung.entry->stage = "final";
      }
    }
    const bool wins = has_challenger && (winner->entry->speed == Speed::faster || !meets_budgets(*default_));
    if (!has_challenger) meets_budgets(*default_);
    const Rung& best = wins ? *winner : *default_;

    const auto add = [&](const Rung& rung) {
      if (&rung == &best) result.best = result.entries.size();
      result.entries.emplace_back(*rung.entry).budgets = rung.budgets;
    };
    add(*default_);
    for (const Ladder& ladder : ladders_) {
      for (const Rung& rung : ladder) {
        if (rung.entry && &rung != default_) add(rung);
      }
    }
    result.statistic = "time for an item";
    result.conclusion = describe(winner, best) + conclude_budgets(best.budgets, wins ? "It" : best.candidate.label);
    std::erase_if(result.notices, [](const Notice& each) { return each.code == "unlike_threads"; });
    for (const Notice& notice : notices_) {
      if (notice.code == "open_size") add_notice(result.notices, notice);
    }
    if (!untried_.empty()) result.notices.push_back(cut_short_notice(untried_.size()));
    return {std::move(result), best.candidate};
  }

  Job job_;
  const StudyContext& context_;
  std::vector<Budget> budgets_;
  Nanoseconds screening_left_;
  std::vector<Ladder> ladders_;
  bool has_given_sizes_ = false;
  Rung* default_ = nullptr;  ///< The job's first subject, as it was given.
  std::set<const Rung*> untried_;
  std::vector<Notice> notices_;  ///< Those of the default's screening.
};

}  // namespace

Tuning tune_throughput(const Job& job, const StudyContext& context) { return ThroughputSearch(job, context).run(); }

}  // namespace inferometer
