#include "study/profile/profiler.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "stats/intervals.hpp"
#include "study/completion.hpp"
#include "study/timing_notices.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds usual_profile_time = 2s;
constexpr std::uint64_t usual_most_runs = 1000;
constexpr std::uint64_t usual_fewest_runs = 3;
/// Each target of the pair runs for this long in a turn. A longer run gains little from warm caches.
constexpr Nanoseconds turn_time = 20ms;
/// Calls of operators in one process. A profiler may keep 2 KB for each, and ONNX Runtime's drops all after a million.
constexpr std::uint64_t usual_calls = 30'000;
constexpr std::uint64_t most_calls = 200'000;
/// Loading a pair for fewer runs than this would take most of the time.
constexpr std::uint64_t least_room = 10;

SubjectSettings with_instruments(SubjectSettings settings, bool profile) {
  settings.instruments.profile = profile;
  if (!profile) settings.instruments.dumps.clear();
  return settings;
}

}  // namespace

SubjectProfiler::SubjectProfiler(const SubjectSettings& settings, std::size_t index, const Job& job,
                                 const StudyContext& context)
    : index_(index),
      job_(job),
      context_(context),
      profiled_(with_instruments(settings, true), context),
      plain_(with_instruments(settings, false), context) {}

void SubjectProfiler::use_cpus(const std::vector<int>& cpus) {
  profiled_.use_cpus(cpus);
  plain_.use_cpus(cpus);
}

void SubjectProfiler::rehearse() {
  context_.progress("loading " + plain_.record().label);
  auto target = profiled_.start();
  complete_subject(profiled_, target, job_.data);
  plain_.follow(profiled_.generation_plan(), nullptr);
  DataSettings data = job_.data;
  data.seed_has_other_use = !data.cases.empty() && !plain_.streams();
  cases_.emplace(profiled_.open_cases(data));
  profiled_.settle_sizes(*cases_, target);
  first_case_ = cases_->load(0, false);
  inputs_ = describe_inputs(profiled_.signature(), first_case_.inputs, cases_->size());
  feed(*target, *cases_, first_case_.inputs);
  target->run({});
  profiled_.read_status(*target);
  const std::vector<ProfiledRun> runs = target->end_profile();
  if (runs.empty()) {
    fail(ErrorKind::unavailable, "{} has no profiler in {}", profiled_.record().runtime.name,
         profiled_.record().runtime.library);
  }
  plan_room(runs.front().operators.size());
  plan_runs();
  for (Side* side : {&profiled_side_, &plain_side_})
    side->feeder.emplace(*cases_, plain_.streams(), data.seed, context_.testbed);
}

void SubjectProfiler::plan_runs() {
  const std::size_t cases = cases_->size();
  if (!job_.timing.runs) time_cap_ = job_.timing.time.value_or(usual_profile_time);
  if (!job_.timing.time) {
    run_cap_ = cases * job_.timing.runs.value_or(std::max<std::uint64_t>(std::min(room_, usual_most_runs) / cases, 1));
  }
  if (!plain_.streams()) return;
  // A new pair starts the stream again, so a pair ends only where the stream does.
  room_ = std::min(std::max<std::uint64_t>(room_ / cases, 1) * cases, most_room_);
  if (room_ < cases) run_cap_ = room_;
}

void SubjectProfiler::plan_room(std::size_t calls_per_run) {
  const std::uint64_t cost = calls_per_run + 1;  // the run itself is recorded too
  const std::uint64_t usual_runs = usual_calls / cost;
  const std::uint64_t most_runs = most_calls / cost;
  constexpr std::uint64_t needed = 3;  // the first run, and one that counts with its lead
  if (most_runs < needed) {
    fail(ErrorKind::unavailable, "a run makes {} calls of operators, and a profile takes up to {}. Use smaller inputs",
         calls_per_run, most_calls / needed - 1);
  }
  const std::uint64_t most_warmup = most_runs - needed;
  if (job_.timing.warmup > most_warmup) {
    fail(ErrorKind::usage, "--warmup: the profiler keeps warm-up runs too, and has room for {} of this model; found {}",
         most_warmup, *job_.timing.warmup);
  }
  const std::uint64_t warmup =
      job_.timing.warmup.value_or(std::min(std::clamp<std::uint64_t>(usual_runs / 4, 3, 100), most_warmup));
  if (warmup != 0) {
    warmup_ = job_.timing.warmup ? BlockRequest{.min_runs = warmup}
                                 : BlockRequest{.min_runs = 3, .max_runs = warmup, .min_time = 20ms, .max_time = 500ms};
  }
  most_room_ = (most_runs - 1 - warmup) / 2;
  room_ = std::min(std::max(usual_runs, least_room), most_room_);
}

void SubjectProfiler::start_pair() {
  context_.progress("loading " + plain_.record().label);
  const auto start = [&](ResolvedSubject& subject, Side& side) {
    side.target = subject.start();
    feed(*side.target, *cases_, first_case_.inputs);
    side.target->run({}, taker(side, false));
    if (warmup_) side.target->run(*warmup_, taker(side, false));
    side.feeder->switch_target();
    side.target->freeze();
  };
  start(profiled_, profiled_side_);
  start(plain_, plain_side_);
  room_left_ = room_;
}

void SubjectProfiler::end_pair() {
  plain_side_.target.reset();
  std::vector<ProfiledRun> runs = std::exchange(profiled_side_.target, {})->end_profile();
  if (runs.size() != pair_runs_.size()) {
    fail(ErrorKind::runtime, "{}'s profiler recorded {} of {}. Its temporary file may have filled the disk",
         profiled_.record().runtime.name, runs.size(), count_of(pair_runs_.size(), "run"));
  }
  std::vector<double> times_ms;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!pair_runs_[i]) continue;
    if (!runs[i].time) runs[i].time = pair_runs_[i];
    times_ms.push_back(to_ms(*runs[i].time));
    totals_.add(runs[i]);
    if (context_.on_profiled_run) context_.on_profiled_run(index_, runs[i]);
  }
  pair_medians_ms_.push_back(median_of(std::move(times_ms)));
  pair_runs_.clear();
}

Target::Take SubjectProfiler::taker(const Side& side, bool counts) {
  return [this, is_profiled = &side == &profiled_side_, counts](const Block& block) {
    for (const Sample& sample : block.samples) {
      const auto time = counts ? std::optional(Nanoseconds(sample.total_ns)) : std::nullopt;
      if (is_profiled) pair_runs_.push_back(time);
      if (!is_profiled && time) plain_time_ += *time;
    }
    if (is_profiled) {
      run_time_ = std::max(block.wall / std::ssize(block.samples), 1ns);
    } else {
      plain_wall_ += block.wall;
      plain_queued_ += block.queued;
    }
  };
}

void SubjectProfiler::play(Side& side, std::uint64_t lead, std::uint64_t runs) {
  // The lead is in the same block, so that the runs that count follow it with no gap. It would move a stream on.
  std::vector<Step> steps = side.feeder->peek(*side.target, runs);
  const std::uint64_t first_runs = steps.size();
  const bool would_take_resize = steps.size() == 1 && cases_->shapes_vary();
  if (lead != 0 && !would_take_resize && (!steps[0].continues || cases_->size() == 1)) {
    const Step repeated = plain_.streams() ? steps.front() : steps.back();
    steps.insert(steps.begin(), repeated);
  }
  std::uint64_t lead_left = steps.size() - first_runs;
  side.target->play(steps, {}, [&](const Block& block) {
    taker(side, true)(block);
    if (std::exchange(lead_left, 0) == 0) return;
    if (&side == &profiled_side_) (pair_runs_.end() - std::ssize(block.samples))->reset();
    if (&side == &plain_side_) plain_time_ -= Nanoseconds(block.samples[0].total_ns);
  });
  side.feeder->advance(first_runs);
  if (first_runs < runs) side.feeder->play(*side.target, runs - first_runs, {}, taker(side, true));
  side.target->freeze();
}

/// A turn is whole passes over the cases, or a part of one, so that measuring can end where all weigh the same.
std::uint64_t SubjectProfiler::turn_runs() const {
  const Nanoseconds time = time_cap_ ? std::min(turn_time, (*time_cap_ - time_) / 2) : turn_time;
  const std::uint64_t cases = cases_->size();
  const std::uint64_t rest_of_pass = cases - runs_ % cases;
  const bool must_end_pass = time_cap_ && time_ >= *time_cap_;
  const std::uint64_t fitting = std::max<std::int64_t>((must_end_pass ? turn_time : time) / run_time_, 1);
  const std::uint64_t runs = fitting <= rest_of_pass ? fitting
                             : must_end_pass         ? rest_of_pass
                                                     : fitting - (fitting - rest_of_pass) % cases;
  return std::min({runs, room_left_, run_cap_ - runs_});
}

void SubjectProfiler::take_turn(bool profiled_first) {
  if (!profiled_side_.target) start_pair();
  context_.progress(format("profiling {}: {:.0f}%", plain_.record().label, progress() * 100));
  const auto start = context_.testbed.now();
  const std::uint64_t runs = turn_runs();
  // A lead run wins the caches back from the other targets.
  const std::uint64_t lead = run_time_ < turn_time ? 1 : 0;
  for (const bool profiled : {profiled_first, !profiled_first})
    play(profiled ? profiled_side_ : plain_side_, lead, runs);
  runs_ += runs;
  room_left_ -= runs;
  if (room_left_ == 0) end_pair();
  time_ += context_.testbed.now() - start;
  is_done_ = has_enough();
  if (is_done_ && profiled_side_.target) end_pair();
}

bool SubjectProfiler::has_enough() const {
  if (runs_ >= run_cap_) return true;
  // Only --time may cut a pass short, and only the first.
  if (runs_ % cases_->size() != 0 && (!job_.timing.time || runs_ >= cases_->size())) return false;
  const bool is_precise = job_.timing.time && cases_->size() == 1 && is_planned_look(pair_medians_ms_.size()) &&
                          has_converged(pair_medians_ms_);
  return is_precise || progress() >= 1;
}

double SubjectProfiler::progress() const {
  if (is_done_) return 1;
  const auto part_of = [&](std::uint64_t runs) { return static_cast<double>(runs_) / static_cast<double>(runs); };
  double by_time = time_cap_ ? to_ms(time_) / to_ms(std::max(*time_cap_, 1ns)) : 0;
  if (!job_.timing.time)
    by_time = std::min(by_time, part_of(std::max<std::uint64_t>(usual_fewest_runs, cases_->size())));
  return std::min(std::max(by_time, part_of(run_cap_)), 1.0);
}

Profile SubjectProfiler::summarise() const {
  Profile profile = totals_.summarise();
  profile.subject = profiled_.record();
  profile.inputs = inputs_;
  profile.unprofiled_ms = to_ms(plain_time_) / static_cast<double>(profile.runs);
  profile.slowdown = profile.profiled_ms / profile.unprofiled_ms;
  return profile;
}

std::vector<Notice> SubjectProfiler::notices() const {
  std::vector<Notice> notices = profiled_.notices();
  for (const Notice& notice : cases_->notices()) add_notice(notices, notice);
  if (runs_ < cases_->size()) {
    notices.push_back(sampling_notice(runs_, cases_->size(), plain_.streams()));
    if (runs_ == run_cap_)
      notices.back().message = format("the profiler has room for only the stream's first {} cases.", runs_);
  }
  if (const std::string steering = profiled_.describe_steering_or_sizing(first_case_.inputs); !steering.empty()) {
    notices.push_back(steering_notice(steering));
  }
  const SubjectRecord& subject = plain_.record();
  const double queued = to_ms(plain_queued_) / to_ms(plain_wall_);
  if (queued > busy_share && subject.is_one_cpu_thread()) {
    notices.push_back({"busy_machine", format("the model waited for a CPU {:.0f}% of the time, and each wait is "
                                              "charged to the operator that it fell in. Stop other work, or choose "
                                              "free cores with --cpus.",
                                              queued * 100)});
  }
  return notices;
}

}  // namespace inferometer
