#include "study/run_timing.hpp"

#include <algorithm>
#include <cmath>

#include "core/cpus.hpp"
#include "core/errors.hpp"
#include "stats/intervals.hpp"
#include "study/budgets.hpp"
#include "study/diagnostics.hpp"
#include "study/open_loop.hpp"
#include "study/run_schedule.hpp"
#include "study/timing_notices.hpp"
#include "study/timing_watch.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Long enough to serve the requests behind a stall, which would otherwise be missing from the tail.
constexpr Nanoseconds least_drain_time = 2s;

double service_ns(std::span<const Sample> samples) {
  double total = 0;
  for (const Sample& sample : samples)
    total += static_cast<double>(std::max<std::int64_t>(sample.total_ns - sample.waited_ns, 1));
  return total;
}

class Timing {
 public:
  Timing(ResolvedSubject& subject, Cases& cases, const Job& job, const StudyContext& context)
      : subject_(subject),
        cases_(cases),
        job_(job),
        settings_(job.timing),
        judge_(job, 1),
        instances_(subject.settings().instances),
        schedule_(settings_, cases.size(), subject.streams(),
                  settings_.rate ? judge_.runs_needed(1000 / *settings_.rate) : 0),
        feeder_(cases, subject.streams(), job.data.seed, context.testbed),
        context_(context),
        watch_(rests(), context.testbed.root),
        by_case_(cases.is_collection() ? cases.size() : 0, LatencyRecorder::without_series()),
        by_instance_(instances_ > 1 ? instances_ : 0, LatencyRecorder::without_series()) {
    judge_.prepare(subject, overall_);
    if (!settings_.rate) return;
    require_whole_stream(subject.settings(), cases);
    traffic_.emplace(feeder_, *settings_.rate, instances_, settings_.timed, job.data.seed);
  }

  RunResult measure(std::unique_ptr<Target> target, Clock::time_point start) {
    do {
      context_.progress(format("process {}: loading", processes_.size() + 1));
      if (!target) target = subject_.start();
      measure_process(*target);
      target.reset();
    } while (wants_process(context_.testbed.now() - start));
    result_.span_ms = to_ms(context_.testbed.now() - start);
    return summarise();
  }

 private:
  bool wants_process(Nanoseconds elapsed) {
    if (slices_served_ >= schedule_.planned_processes()) return false;
    const Nanoseconds timed = cases_.size() == 1 ? overall_.wall() : playing_time_;
    if (schedule_.wants_process(overall_, elapsed, timed)) return true;
    if (std::ranges::all_of(job_.budgets, &Budget::is_of_memory)) return false;
    if (job_.is_for_search && judge_.is_hopeless(overall_)) return false;
    return schedule_.extend_for_budgets(overall_, judge_.runs_needed(overall_.mean_ms().value),
                                        judge_.is_settled(evidence()), elapsed, timed);
  }

  Evidence evidence() const { return {overall_, phases_, processes_, result_.memory, needed_peaks_}; }

  bool rests() const {
    const BlockRequest timed = schedule_.timed_runs();
    return settings_.rate || timed.pause > 0ns || timed.period > 0ns;
  }

  void measure_process(Target& target) {
    facts_ = {};
    feed_case(target, 0);
    feeder_.switch_target();
    if (settings_.first_run_apart) target.run({.timed = settings_.timed}, taker("first"));
    if (subject_.generates() && facts_.first_run_ms > to_ms(long_request)) schedule_.expect_long_requests();
    // Later resizes are no part of loading.
    std::vector<LoadPhase> phases = cases_.size() > 1 ? target.status().phases : std::vector<LoadPhase>();
    warm_up(target);
    if (processes_.empty()) before_runs_ = target.health();
    time_runs(target);
    for (LatencyRecorder& each : by_case_) each.end_process();
    overall_.end_process();
    phases_.end_process();
    for (LatencyRecorder& instance : by_instance_) instance.end_process();
    if (traffic_) traffic_->end_process();
    if (cases_.size() == 1) watch_.look_for_patterns();

    // Before the status, whose own allocations would count as the model's growth.
    const Health after_runs = processes_.empty() ? target.health() : Health{};
    facts_.status = subject_.read_status(target);
    if (cases_.size() > 1) facts_.status.phases = std::move(phases);
    facts_.memory = target.memory();
    if (processes_.empty()) examine(target, after_runs);  // only now, or its work would count as the model's memory
    facts_.unload_ms = to_ms(target.unload());
    processes_.push_back(std::move(facts_));
  }

  /// A single case is read once. Many are read again for each process, so that they need not all be in memory.
  void feed_case(Target& target, std::size_t index) {
    if (cases_.size() > 1 || processes_.empty()) case_ = cases_.load(index, false);
    feed(target, cases_, case_.inputs);
    fed_case_ = index;
  }

  void warm_up(Target& target) {
    const auto take = taker("warmup", [&](const Block& block) { result_.warmup_runs += block.samples.size(); });
    if (const auto warmup = schedule_.warmup()) target.run(*warmup, take);
    if (settings_.cases_in_blocks) return;
    fed_case_.reset();
    // The first cases are read here in any event, so that reading them takes none of the time for measuring.
    const std::vector<Step> steps = feeder_.peek(target, cases_.size());
    if (const auto warmup = schedule_.warmup_on_cases()) target.play(steps, *warmup, take);
  }

  void time_runs(Target& target) {
    const auto take = taker("timed", [&](const Block& block) { record(block); });
    watch_.resume();
    if (traffic_) return serve_traffic(target, take);
    if (cases_.size() > 1 && !settings_.cases_in_blocks) return play_passes(target, take);
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      if (index != 0) feed_case(target, index);
      target.run(schedule_.timed_runs(), take);
    }
  }

  void play_passes(Target& target, const Target::Take& take) {
    const auto start = context_.testbed.now();
    RunSchedule::Progress so_far{.process = processes_.size(), .position = feeder_.position()};
    while (const auto portion = schedule_.next_portion(so_far)) {
      const BlockRequest request{.max_time = portion->time_limit, .timed = settings_.timed, .pause = settings_.pause};
      so_far.runs += feeder_.play(target, portion->runs, request, take);
      so_far.elapsed = context_.testbed.now() - start;
      so_far.position = feeder_.position();
    }
    playing_time_ += so_far.elapsed;
    has_cut_a_pass_ |= so_far.position % cases_.size() != 0;
  }

  void serve_traffic(Target& target, const Target::Take& take) {
    if (settings_.runs) return traffic_->serve_next(target, *settings_.runs * instances_ * cases_.size(), take);
    // Each process starts a stream again, so it stays until the stream has ended, if there is time.
    const std::size_t stream = subject_.streams() ? cases_.size() : 1;
    do {
      traffic_->serve_for(target, schedule_.arrival_slice(), take);
    } while (++slices_served_ < schedule_.planned_processes() && feeder_.position() < stream && !settings_.processes);
    has_served_a_pass_ |= feeder_.position() >= stream;
    if (has_served_a_pass_) traffic_->serve_next(target, (stream - feeder_.position() % stream) % stream, take);
    if (slices_served_ < schedule_.planned_processes()) return;
    traffic_->drain(target, std::max(least_drain_time, schedule_.arrival_time() / 10), take);
  }

  /// Calls `visit` with each stretch of the samples that is of one case, and with that case.
  template <class Visit>
  void for_each_case(std::span<const Sample> samples, Visit visit) const {
    while (!samples.empty()) {
      const auto is_other = [slot = samples[0].slot](const Sample& sample) { return sample.slot != slot; };
      const auto count = static_cast<std::size_t>(std::ranges::find_if(samples, is_other) - samples.begin());
      visit(fed_case_ ? *fed_case_ : feeder_.case_of(samples[0]), samples.first(count));
      samples = samples.subspan(count);
    }
  }

  void record(const Block& block) {
    watch_.add(block);
    overall_.add(block);
    if (subject_.generates()) phases_.add(block);
    if (processes_.empty()) first_process_runs_ += block.samples.size();
    if (!by_instance_.empty()) by_instance_[block.instance].add(block);
    if (by_case_.empty()) return;
    // The CPU time is read once for a block, so the cases share it as they do its time.
    const double cpu_per_ns = static_cast<double>(block.cpu.count()) / service_ns(block.samples);
    Block part;
    for_each_case(block.samples, [&](std::size_t index, std::span<const Sample> samples) {
      part.samples.assign(samples.begin(), samples.end());
      part.cpu = Nanoseconds(std::llround(cpu_per_ns * service_ns(samples)));
      by_case_[index].add(part);
    });
  }

  /// Makes the callback for the blocks of one phase. It calls `record`, passes the samples on and shows progress.
  Target::Take taker(std::string_view phase, Target::Take record = {}) {
    const auto show_progress = [this, phase](std::uint64_t runs) {
      context_.progress(format("process {}: {} runs: {}", processes_.size() + 1, phase, runs));
    };
    show_progress(0);
    return
        [this, phase, show_progress, record = std::move(record), runs = std::uint64_t{0}](const Block& block) mutable {
          if (facts_.first_run_ms == 0) facts_.first_run_ms = to_ms(Nanoseconds(block.samples[0].total_ns));
          if (record) record(block);
          for_each_case(block.samples, [&](std::size_t index, std::span<const Sample> samples) {
            context_.samples({subject_.record().label, processes_.size(), cases_.name(index), phase, block.instance},
                             samples);
          });
          show_progress(runs += block.samples.size());
        };
  }

  void examine(Target& target, const Health& after) {
    if (cases_.size() > 1 && !settings_.cases_in_blocks) {
      feed_case(target, subject_.streams() || subject_.generates() ? 0 : cases_.size() - 1);
      target.run({});
    }
    const std::vector<OutputFacts> outputs = target.list_outputs();
    result_.inputs = describe_inputs(subject_.signature(), case_.inputs, cases_.size());
    for (const OutputFacts& output : outputs) result_.outputs.push_back({output.info});
    if (subject_.generates())
      result_.generation = describe_generation(subject_, target, case_.inputs, read_tokens(target));

    const auto add = [&](const std::optional<Notice>& notice) {
      if (notice) findings_.push_back(*notice);
    };
    result_.steering = subject_.describe_steering_or_sizing(case_.inputs);
    if (!result_.steering.empty()) add(steering_notice(result_.steering));
    add(subject_.generates() ? find_nan_logits(target) : find_nans(outputs));
    const Instruments& instruments = subject_.settings().instruments;
    if (instruments.profile || !instruments.dumps.empty()) return;  // further runs would end up in their records
    if (job_.is_for_search) return;
    add(find_memory_growth(target, before_runs_, after, first_process_runs_, settings_.timed));
    add(find_slow_denormals(target, after, subject_.record()));
  }

  void summarise_instances() {
    result_.runs_per_s = by_instance_.empty() ? 1000 / result_.latency.mean_ms : 0;
    for (std::size_t i = 0; i < by_instance_.size(); ++i) {
      if (by_instance_[i].process_medians_ms().empty()) continue;  // few requests may all go to the others
      result_.instances.push_back({i, format_cpu_list(processes_[0].status.instances[i].cpus),
                                   instance_load_ms(processes_, i), by_instance_[i].summarise(settings_.timed)});
      result_.runs_per_s += 1000 / result_.instances.back().latency.mean_ms;
    }
    // An instance that ends early leaves its share to the others, so their own rates add up to too much.
    if (!by_instance_.empty() && !rests()) result_.runs_per_s = overall_.runs_per_s(instances_);
  }

  void summarise_traffic(const Traffic& traffic) {
    result_.traffic = traffic;
    result_.runs_per_s = traffic.achieved_per_s;
    if (traffic.held) return;
    const auto withdraw_interval = [](Latency& latency) {  // a growing queue has no median to find
      latency.median_interval_ms.reset();
      latency.converged = false;
    };
    withdraw_interval(result_.latency);
    if (result_.generation) withdraw_interval(result_.generation->first_token);
    for (InstanceRecord& each : result_.instances) withdraw_interval(each.latency);
    for (CaseLatency& each : result_.cases) withdraw_interval(each.latency);
  }

  /// ONNX Runtime plans a shape's memory in the first run at that shape, and allocates the plan only in the second.
  std::uint64_t peak_of_lean_process() {
    const auto target = subject_.start_lean();
    const std::uint64_t runs = (cases_.size() == 1 || cases_.shapes_vary()) && !subject_.streams() ? 2 : 1;
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      const bool continues = subject_.streams() && index != 0;
      feed(*target, cases_, cases_.load(index, false).inputs, continues);
      target->run({.min_runs = runs, .timed = settings_.timed, .continues = continues});
    }
    return target->memory().peak_bytes;
  }

  void judge_budgets() {
    if (judge_.limits_memory()) {
      needed_peaks_ = probe_peaks(result_.memory, context_, [&] { return peak_of_lean_process(); });
      result_.memory.needed_peak_bytes = median_of(needed_peaks_);
    }
    result_.budgets = judge_.judge(evidence());
    withdraw_partial(result_.budgets, job_.budgets, result_.cases.size(), by_case_.size(), subject_.streams());
    // A queue that grows passes any limit in the end.
    for (std::size_t i = 0; result_.traffic && !result_.traffic->held && i < job_.budgets.size(); ++i) {
      using enum Budget::Figure;
      const Budget::Figure figure = job_.budgets[i].figure;
      if (figure != percentile && figure != mean && figure != first_token) continue;
      result_.budgets[i].verdict = BudgetVerdict::missed;
      result_.budgets[i].high.reset();
      result_.budgets[i].doubt.clear();
    }
    withdraw_unsound(result_.budgets, result_.subject, result_.steering);
  }

  RunResult summarise() {
    result_.subject = subject_.record();
    result_.load = summarise_load(processes_);
    result_.load.cold = settings_.cold;
    result_.memory = summarise_memory(processes_);
    result_.latency = overall_.summarise(settings_.timed);
    if (result_.generation) phases_.summarise(*result_.generation, settings_.timed);
    for (std::size_t i = 0; i < by_case_.size(); ++i) {
      if (by_case_[i].process_medians_ms().empty()) continue;
      result_.cases.push_back({cases_.name(i), by_case_[i].summarise(settings_.timed)});
      result_.cases.back().shapes = cases_.shapes(i);
    }
    summarise_instances();
    if (traffic_) summarise_traffic(traffic_->summarise());
    result_.items_per_run = cases_.items_per_run();
    result_.items_per_s = result_.runs_per_s * result_.items_per_run;
    judge_budgets();
    if (result_.subject.device == "cpu") result_.joules_per_run = watch_.joules_per_run();

    result_.notices = subject_.notices();
    for (const Notice& notice : cases_.notices()) add_notice(result_.notices, notice);
    result_.notices.insert(result_.notices.end(), findings_.begin(), findings_.end());
    watch_.add_notices(result_.notices, result_.subject);
    // With rests, the time that passed says nothing of the work. Nor does a moment, which one stall can fill.
    if (!rests() && overall_.wall() >= 100ms)
      result_.latency.mean_waiting_ms = watch_.mean_waiting_ms(result_.notices, result_.subject);
    if (result_.latency.mean_waiting_ms && std::ranges::count(result_.notices, "busy_machine", &Notice::code) != 0)
      withdraw_crowded(result_.budgets, job_.budgets, result_.latency, result_.generation);
    add_cold_notice(result_.notices, processes_.back().status.still_cached);
    if (result_.cases.size() < by_case_.size()) {
      result_.notices.push_back(sampling_notice(result_.cases.size(), cases_.size(), subject_.streams()));
    }
    const bool processes_are_alike = cases_.size() == 1 || (!has_cut_a_pass_ && !traffic_);
    add_timing_notices(result_, schedule_.is_cut_short(processes_.size()), processes_are_alike);
    return std::move(result_);
  }

  ResolvedSubject& subject_;
  Cases& cases_;
  const Job& job_;
  const TimingSettings& settings_;
  BudgetJudge judge_;
  std::size_t instances_;
  RunSchedule schedule_;
  CaseFeeder feeder_;
  const StudyContext& context_;
  std::optional<OpenLoop> traffic_;
  TimingWatch watch_;
  Case case_;
  std::optional<std::size_t> fed_case_;  ///< While the target holds `case_`, and not the feeder's cases.
  Nanoseconds playing_time_{};
  bool has_cut_a_pass_ = false;
  std::size_t slices_served_ = 0;
  bool has_served_a_pass_ = false;
  LatencyRecorder overall_;
  PhaseRecorder phases_;
  std::vector<LatencyRecorder> by_case_;
  std::vector<LatencyRecorder> by_instance_;
  ProcessFacts facts_;  ///< Of the process that is running.
  std::vector<ProcessFacts> processes_;
  std::vector<double> needed_peaks_;
  Health before_runs_;
  std::uint64_t first_process_runs_ = 0;
  std::vector<Notice> findings_;
  RunResult result_;
};

}  // namespace

RunResult time_in_processes(ResolvedSubject& subject, Cases& cases, const Job& job, const StudyContext& context,
                            std::unique_ptr<Target> target, Clock::time_point start) {
  return Timing(subject, cases, job, context).measure(std::move(target), start);
}

}  // namespace inferometer
