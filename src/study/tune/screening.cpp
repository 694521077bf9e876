#include "study/tune/screening.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "data/size_roles.hpp"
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
/// The default warm-up is a few runs, which would double the cost of a rung that is slower than this.
constexpr double quick_run_ms = 10;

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

}  // namespace

BatchScreening::BatchScreening(Job job, const StudyContext& context)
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
  screen(*default_);
  if (const auto& error = default_->entry->error) throw Error(error->kind, error->message);
  keep_open_sizes();
  for (Ladder& ladder : ladders_) screen(ladder[0]);
}

/// Gives all candidates the sizes that were chosen for the default, so that none has to try them again.
void BatchScreening::keep_open_sizes() {
  const SubjectSettings& first = default_->candidate;
  const auto is_alike = [&](const SubjectSettings& each) { return each.subject.model == first.subject.model; };
  if (!open_sizes_ || !std::ranges::all_of(job_.subjects, is_alike) || !job_.data.inputs.empty() ||
      !job_.data.cases.empty())
    return;
  const std::set<std::string> batch = batch_dimensions(first);
  for (const TensorRecord& input : default_->entry->inputs) {
    for (std::size_t axis = 0; axis < input.info.shape.size(); ++axis) {
      const std::string name = dim_name(input.info, axis);
      if (!name.empty() && !batch.contains(name)) job_.data.dims.emplace(name, input.info.shape[axis]);
    }
  }
}

void BatchScreening::screen(Rung& rung) {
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
    const auto chosen = std::ranges::find(run.notices, "open_size", &Notice::code);
    if (&rung == default_ && chosen != run.notices.end()) open_sizes_ = *chosen;
    require_like_items(*rung.entry, *default_->entry);
    rung.is_ruled_out |=
        !rung.entry->subject.runtime.lacks_instructions.empty() ||
        std::ranges::any_of(budgets_, [&](const Budget& each) { return is_surely_over(each, *rung.entry); });
    screening_left_ -= std::max(rung_time, from_ms(rung.entry->latency.mean_ms));
  } catch (const Error& error) {
    rung.entry = {.subject = {.label = rung.candidate.label}, .error = Failure{error.kind(), error.what()}};
  }
  rung.entry->stage = "screened";
}

std::vector<Rung*> BatchScreening::ranking() {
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
void BatchScreening::climb(Ladder& ladder, bool to_the_top) {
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

void BatchScreening::explore() {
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
bool BatchScreening::may_catch_up(const Ladder& ladder, const Rung& leader) const {
  if (ladder[0].rate() == 0) return false;
  const double gain = leader.rate() / ladders_[leader.ladder][0].rate();
  return ladder[0].cpus() >= leader.cpus() || ladder[0].rate() * gain * gain * worth_climbing > leader.rate();
}

/// The machine may have been slow during a screening, so one that rules a candidate out gets a second, and the better
/// of them counts.
void BatchScreening::look_again(Rung& rung, const Rung& leader) {
  screen(rung);
  if (rung.rate() == 0 || rung.rate() * near_the_leader > leader.rate() || std::exchange(rung.had_second_look, true))
    return;
  const Rung first = rung;
  rung.entry.reset();
  screen(rung);
  if (rung.rate() < first.rate()) rung = first;
  untried_.erase(&rung);
}

void BatchScreening::climb_near_best_at(std::size_t step) {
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

void BatchScreening::rule_out_like(Rung& unsound) {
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

void BatchScreening::rule_out_other_batches(Rung& unsound) {
  unsound.is_ruled_out = true;
  for (Ladder& ladder : ladders_) {
    for (Rung& each : ladder) {
      each.is_ruled_out |=
          each.has_run() ? each.entry->items_per_run != default_->entry->items_per_run : each.step != 0;
    }
  }
}

void BatchScreening::rule_out_from(const Rung& rung) {
  for (Rung& each : std::span(ladders_[rung.ladder]).subspan(rung.step)) each.is_ruled_out = true;
}

std::vector<const Rung*> BatchScreening::measured() const {
  std::vector<const Rung*> rungs{default_};
  for (const Ladder& ladder : ladders_) {
    for (const Rung& rung : ladder) {
      if (rung.entry && &rung != default_) rungs.push_back(&rung);
    }
  }
  return rungs;
}

std::vector<Notice> BatchScreening::notices() const {
  std::vector<Notice> notices;
  if (open_sizes_) notices.push_back(*open_sizes_);
  if (!untried_.empty()) notices.push_back(cut_short_notice(untried_.size()));
  return notices;
}

}  // namespace inferometer
