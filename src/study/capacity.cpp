#include "study/capacity.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"
#include "study/completion.hpp"
#include "study/diagnostics.hpp"
#include "study/open_loop.hpp"
#include "study/timing_watch.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// The search ends when a rate that holds and one that does not are this close.
constexpr double resolution = 1.04;
/// Below this share of the back-to-back rate, requests hardly ever meet, so a lower rate cannot help.
constexpr double least_load = 0.02;
/// A step has enough requests for this many to lie beyond the bounded percentile.
constexpr double requests_beyond = 10;
/// The back-to-back rate is measured on at least this many cases, if there are as many.
constexpr std::size_t least_cases_timed = 50;
/// The time is divided into this many steps, one of which is kept for confirming the answer.
constexpr int usual_steps = 7;
/// A rate that a fresh process does not hold is lowered by each of these in turn.
constexpr std::array steps_down{resolution, 1.1, 1.2, 1.5, 2.0};
constexpr Nanoseconds usual_capacity_time = 30s;
/// Without --time, a slow model's steps may take this long in all.
constexpr Nanoseconds longest_time = 15min;

class RateSearch {
 public:
  RateSearch(const Job& job, const StudyContext& context)
      : job_(job),
        context_(context),
        subject_(job.subjects.at(0), context),
        share_beyond_(1 - job.bound->percent / 100) {}

  CapacityResult find() {
    // Instances slow each other less at a lower rate, so only a single one's service time can rule out all rates.
    const bool is_single = subject_.settings().instances == 1;
    const bool has_a_chance = load_and_time().median_ms <= job_.bound->ms || job_.bound->percent < 50 || !is_single;
    double high = result_.most_per_s;
    bool is_repeat = false;
    while (has_a_chance && high > std::max(result_.rate_per_s * resolution, result_.most_per_s * least_load)) {
      const double rate = (result_.rate_per_s + high) / 2;
      const auto requests = requests_for(rate);
      if (!requests) break;
      // Every step has the same arrivals, only closer together, so that luck cannot make a higher rate look better.
      const CapacityStep& step = result_.steps.emplace_back(try_rate(rate, *requests, job_.data.seed));
      is_repeat = !is_repeat && !step.traffic.held && met_a_stall(step) && has_time_for(rate);
      if (is_repeat) continue;
      if (step.traffic.held) {
        result_.rate_per_s = rate;
      } else {
        result_.failing_per_s = high = rate;
        if (result_.rate_per_s == 0 && is_single && service_alone_failed_) break;
      }
    }
    confirm();
    return conclude();
  }

 private:
  /// The search ends on its luckiest step, so the rate must hold again in a fresh process with other arrivals.
  void confirm() {
    for (std::size_t attempt = 0; result_.rate_per_s > 0; ++attempt) {
      const double rate = result_.rate_per_s;
      start_target();
      const double seconds = std::min(step_seconds(), seconds_left() + step_seconds());
      const auto requests = static_cast<std::uint64_t>(std::max(needed_requests(), rate * seconds));
      CapacityStep& step = result_.steps.emplace_back(try_rate(rate, requests, job_.data.seed + 1 + attempt));
      step.confirms = true;
      if (step.traffic.held) return;
      result_.failing_per_s = rate;
      result_.rate_per_s = attempt < steps_down.size() ? rate / steps_down.at(attempt) : 0;
    }
  }

  void start_target() {
    context_.progress("loading");
    target_.reset();
    target_ = subject_.start();
    if (!cases_) open_cases();
    feed(*target_, *cases_, first_case_.inputs);
    target_->run({.timed = job_.timing.timed});
    if (const auto warmup = warmup_request(job_.timing.warmup, job_.timing.timed)) target_->run(*warmup);
    if (cases_->size() == 1 || job_.timing.warmup) return;
    new_feeder(job_.data.seed)
        .play(*target_, cases_->size(), {.max_time = 300ms, .timed = job_.timing.timed}, [](const Block&) {});
  }

  void open_cases() {
    complete_subject(subject_, target_, job_.data);
    subject_.require_true_times();
    DataSettings data = job_.data;
    data.seed_has_other_use = true;
    Cases& cases = cases_.emplace(subject_.open_cases(data));
    require_whole_stream(subject_.settings(), cases);
    subject_.settle_sizes(cases, target_);
    first_case_ = cases.load(0, false);
    result_.inputs = describe_inputs(subject_.signature(), first_case_.inputs, cases.size());
    if (const std::string steering = subject_.describe_steering_or_sizing(first_case_.inputs); !steering.empty()) {
      result_.notices.push_back(steering_notice(steering));
    }
  }

  /// The same seed gives the same order of cases, from its start.
  CaseFeeder new_feeder(std::uint64_t seed) {
    CaseFeeder feeder(*cases_, subject_.streams(), seed, context_.testbed);
    feeder.switch_target();
    return feeder;
  }

  /// A host stalls now and then, and one such step would cap the whole search. A model that stalls does so again.
  bool met_a_stall(const CapacityStep& step) const {
    const Latency& service = step.traffic.service;
    return service.max_ms > std::max(job_.bound->ms / 2, 5 * service.median_ms);
  }

  Latency load_and_time() {
    start_target();
    context_.progress("running back to back");
    const Timed timed = job_.timing.timed;
    start_ = context_.testbed.now();
    LatencyRecorder recorder;
    const Nanoseconds time = std::min(job_.timing.time.value_or(usual_capacity_time), usual_capacity_time) / 30;
    CaseFeeder feeder = new_feeder(job_.data.seed);
    const auto take = [&](const Block& block) { recorder.add(block); };
    feeder.play(*target_, UINT64_MAX, {.max_time = time, .timed = timed}, take);
    // A few runs of unlike cases would tell little of their mean.
    if (const std::uint64_t fewest = std::min(cases_->size(), least_cases_timed); feeder.position() < fewest) {
      feeder.play(*target_, fewest - feeder.position(), {.timed = timed}, take);
    }
    recorder.end_process();
    Latency latency = recorder.summarise(timed);
    result_.most_per_s = recorder.runs_per_s(subject_.settings().instances);
    return latency;
  }

  double needed_requests() const { return std::ceil(requests_beyond / share_beyond_ - 1e-6); }
  double step_seconds() const { return to_ms(job_.timing.time.value_or(usual_capacity_time)) / 1000 / usual_steps; }
  /// The time left for the search, which leaves one step's time for the confirmation.
  double seconds_left() const {
    return to_ms(job_.timing.time.value_or(longest_time) - (context_.testbed.now() - start_)) / 1000 - step_seconds();
  }
  bool has_time_for(double rate) const { return needed_requests() / rate <= seconds_left(); }

  /// How many requests a step at this rate gets. Returns nothing if too few fit the time to judge the percentile.
  std::optional<std::uint64_t> requests_for(double rate) {
    const double needed = needed_requests();
    if (has_time_for(rate))
      return static_cast<std::uint64_t>(std::max(needed, rate * std::min(step_seconds(), seconds_left())));
    const std::string need = format("p{} needs {} requests, which take {} at {} a second", job_.bound->percent, needed,
                                    format_ms(needed / rate * 1000), format_number(rate));
    if (result_.steps.empty()) {
      fail(ErrorKind::usage, "{}. Give a --time of about {}, or bound a lower percentile", need,
           format_ms(needed / rate * 1000 * usual_steps));
    }
    result_.notices.push_back(
        {"search_cut_short", format("the time ran out before the search was done, so the capacity may be "
                                    "higher: {}. Give a longer --time.",
                                    need)});
    return std::nullopt;
  }

  CapacityStep try_rate(double rate, std::uint64_t requests, std::uint64_t seed) {
    CaseFeeder feeder = new_feeder(seed);
    OpenLoop traffic(feeder, rate, subject_.settings().instances, job_.timing.timed, seed);
    LatencyRecorder recorder = LatencyRecorder::without_series();
    Distribution latencies;
    const double bound_ns = job_.bound->ms * 1e6;
    const double allowed = static_cast<double>(requests) * share_beyond_;
    double late = 0;
    double slow = 0;
    const auto take = [&](const Block& block) {
      watch_.add(block);
      recorder.add(block);
      for (const Sample& sample : block.samples) {
        latencies.add(sample.total_ns);
        late += static_cast<double>(sample.total_ns) > bound_ns ? 1 : 0;
        slow += static_cast<double>(sample.total_ns - sample.waited_ns) > bound_ns ? 1 : 0;
      }
    };
    watch_.resume();
    // Once too many were late, the rest cannot save the step.
    while (latencies.size() < requests && late <= allowed + 1) {
      context_.progress(format("step {}, {} a second: {} of {} requests", result_.steps.size() + 1, format_number(rate),
                               latencies.size(), requests));
      traffic.serve_next(*target_, std::min(requests - latencies.size(), static_cast<std::uint64_t>(rate / 2) + 100),
                         take);
    }
    traffic.end_process();
    recorder.end_process();
    service_alone_failed_ = slow > allowed;
    CapacityStep step{.traffic = traffic.summarise(),
                      .percentile_ms = latencies.quantile(1 - share_beyond_) / 1e6,
                      .latency = recorder.summarise(job_.timing.timed)};
    step.kept_up = step.traffic.held;
    step.traffic.held = step.kept_up && step.percentile_ms <= job_.bound->ms;
    return step;
  }

  CapacityResult conclude() {
    subject_.read_status(*target_);
    result_.subject = subject_.record();
    result_.instances = subject_.settings().instances;
    result_.bound = *job_.bound;
    result_.notices.insert(result_.notices.begin(), subject_.notices().begin(), subject_.notices().end());
    for (const Notice& notice : cases_->notices()) add_notice(result_.notices, notice);
    const auto nans = subject_.generates() ? find_nan_logits(*target_) : find_nans(target_->list_outputs());
    if (nans) result_.notices.push_back(*nans);
    watch_.add_notices(result_.notices, result_.subject);
    return std::move(result_);
  }

  const Job& job_;
  const StudyContext& context_;
  ResolvedSubject subject_;
  double share_beyond_;
  std::optional<Cases> cases_;
  Case first_case_;
  std::unique_ptr<Target> target_;
  TimingWatch watch_{true, context_.testbed.root};
  Clock::time_point start_;
  bool service_alone_failed_ = false;  ///< In the last step.
  CapacityResult result_;
};

}  // namespace

CapacityResult find_capacity(const Job& job, const StudyContext& context) { return RateSearch(job, context).find(); }

extern const Command capacity_command{
    .name = "capacity",
    .operands = "MODEL",
    .summary = "What request rate holds a bound on the latency?",
    .groups = {OptionGroup::subject, OptionGroup::data, OptionGroup::capacity, OptionGroup::machine,
               OptionGroup::general},
    .fields = {&default_job().timing.time, &default_job().timing.warmup, &default_job().timing.timed,
               &default_job().shared.instances},
    .examples =
        "  inferometer capacity model.onnx --bound p99=50ms\n"
        "  inferometer capacity model.onnx --bound p95=20ms --instances 4 --time 2m\n",
    .check =
        [](const Job& job) {
          if (!job.bound)
            refuse(option_for(&default_job().bound), "expected the latency that must hold, as in: --bound p99=50ms");
        },
    .perform = perform_with<find_capacity>};

}  // namespace inferometer
