#include "worker/worker.hpp"

#include <algorithm>

#include "core/codec.hpp"
#include "core/errors.hpp"
#include "runtime/locate.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// Starting is our own code's work, so a short --timeout does not apply to it.
constexpr Nanoseconds start_allowance = 60s;

// The C++ library is opened by name first, so that an environment with a newer one of its own, as conda's are, gets it.
constexpr const char* python_bootstrap = R"(import sys
if sys.version_info < (3, 10):
    sys.exit("expected Python 3.10 or later; found " + sys.version.split()[0])
sys.path[:] = filter(None, sys.path)
import ctypes
ctypes.CDLL("libstdc++.so.6")
ctypes.CDLL(sys.argv[1]).inferometer_serve_parent())";

std::vector<std::string> worker_command(const WorkerSettings& settings) {
  if (settings.python.empty()) return {fs::absolute(settings.program), std::string(worker_flag)};
  return {fs::absolute(settings.python), "-c", python_bootstrap, own_library()};
}

}  // namespace

Worker::Worker(const WorkerSettings& settings, std::string runtime, std::size_t padding)
    : runtime_(std::move(runtime)),
      timeout_(settings.timeout),
      on_notice_(settings.on_notice),
      on_libraries_(settings.on_libraries),
      on_timed_copies_(settings.on_timed_copies),
      child_(worker_command(settings), padding, settings.echo),
      channel_(child_.socket(), child_.socket(),
               [this](short events) {
                 if (!child_.wait_until(events, deadline_)) fail_by_timeout();
               }),
      deadline_(Clock::now() + start_allowance),
      activity_("starting") {
  try {
    const auto stamp = decode<std::string>(channel_);
    if (stamp != worker_stamp()) {
      fail(ErrorKind::unavailable, "the worker {} is of version {}; expected {}", settings.program.string(), stamp,
           worker_stamp());
    }
  } catch (const Channel::Closed&) {
    if (!settings.python.empty()) {
      fail_with_last_words(ErrorKind::unavailable, format("{} cannot run {}: it {} while starting",
                                                          settings.python.string(), runtime_, child_.reap()));
    }
    fail_with_last_words(ErrorKind::crash, format("the worker {} while starting", child_.reap()));
  }
}

template <class Reply, class... Arguments>
Reply Worker::call(Call kind, std::string_view activity, Nanoseconds allowance, const Arguments&... arguments) {
  activity_ = activity;
  deadline_ = Clock::now() + timeout_ + allowance;
  child_.thaw();
  try {
    encode(channel_, kind);
    (encode(channel_, arguments), ...);
    channel_.flush();
    if (const auto failure = decode<std::optional<WorkerFailure>>(channel_)) {
      if (on_notice_) std::ranges::for_each(failure->notices, on_notice_);
      if (failure->kind != ErrorKind::runtime) throw Error(failure->kind, failure->message);
      fail_with_last_words(failure->kind, format("{} failed while {}: {}", runtime_, activity, failure->message));
    }
    return decode<Reply>(channel_);
  } catch (const Channel::Closed&) {
    fail_with_last_words(ErrorKind::crash,
                         format("{} crashed while {}: its process {}", runtime_, activity, child_.reap()));
  }
}

void Worker::fail_with_last_words(ErrorKind kind, const std::string& message) {
  const std::string words = child_.last_words();
  throw Error(kind, words.empty() ? message : format("{}\nThe runtime's last words:\n{}", message, words));
}

void Worker::fail_by_timeout() {
  child_.reap();
  fail_with_last_words(ErrorKind::timeout,
                       format("{} took more than {} while {}. If it needs that long, raise --timeout", runtime_,
                              format_ms(to_ms(timeout_)), activity_));
}

LibraryFacts Worker::probe(const fs::path& library) {
  return call<LibraryFacts>(Call::probe, "loading its library", 0s, runtime_, library);
}

Signature Worker::load(const LoadOrder& order) {
  instances_ = order.cpus.size();
  gpu_.reset();
  auto signature = call<Signature>(Call::load, "loading the model", others_turns(), order);
  if (signature.cuda) gpu_.emplace(*signature.cuda, order.subject.device, child_.id());
  return signature;
}

Signature Worker::signature() { return call<Signature>(Call::signature, "reading the outputs", 0s); }

void Worker::hold(const std::vector<std::vector<const Tensor*>>& cases, const HoldOptions& options) {
  const bool copies = call<bool>(Call::hold, "preparing the model for its inputs", others_turns(), options, cases);
  if (copies && on_timed_copies_) on_timed_copies_(status().read_back.cache_hit == false);
}

std::uint64_t Worker::play(std::span<const Step> steps, BlockRequest request, const Take& take) {
  if (!steps.empty()) request.min_runs = request.max_runs = steps.size();
  struct Progress {
    std::uint64_t runs = 0;
    Nanoseconds elapsed{};
  };
  std::vector<Progress> progress(instances_);
  const auto is_done = [&](const Progress& so_far) {
    return so_far.runs != 0 && request.is_met(so_far.runs, so_far.elapsed);
  };
  while (!std::ranges::all_of(progress, is_done)) {
    std::vector<InstanceRequest> requests;
    for (const Progress& so_far : progress) {
      const auto steps_left = steps.subspan(std::min<std::size_t>(so_far.runs, steps.size()));
      requests.push_back({request, {steps_left.begin(), steps_left.end()}});
      BlockRequest& piece = requests.back().request;
      piece.min_runs -= std::min(so_far.runs, request.min_runs);
      piece.max_runs = is_done(so_far) ? 0 : request.max_runs - so_far.runs;
      if (piece.watch_after) *piece.watch_after -= std::min(so_far.runs, *piece.watch_after);
      piece.min_time -= so_far.elapsed;
      piece.max_time = std::min(request.max_time - so_far.elapsed, longest_block);
    }
    const Nanoseconds allowance = longest_block + request.pause + request.period;
    const auto blocks = call<std::vector<Block>>(Call::run, "running the model", allowance, requests);
    look_at_gpu();
    for (const Block& block : blocks) {
      check_run_times(block);
      progress[block.instance].runs += block.samples.size();
      progress[block.instance].elapsed += block.wall;
      take(block);
    }
  }
  return std::ranges::min(progress, {}, &Progress::runs).runs;
}

std::vector<Block> Worker::serve(const Arrivals& arrivals) {
  const Nanoseconds allowance = std::max(arrivals.max_time, arrivals.times.back());
  auto blocks = call<std::vector<Block>>(Call::serve, "running the model", allowance, arrivals);
  look_at_gpu();
  for (const Block& block : blocks) check_run_times(block);
  return blocks;
}

void Worker::look_at_gpu() {
  if (!gpu_) return;
  if (gpu_->awaits_start() && signature().cuda.value_or(CudaFacts{}).is_started) gpu_->note_start();
  gpu_->look();
}

void Worker::check_run_times(const Block& block) {
  for (const Sample& sample : block.samples) {
    if (sample.total_ns - sample.waited_ns > timeout_.count()) fail_by_timeout();
  }
}

std::vector<Tensor> Worker::read_outputs() {
  return call<std::vector<Tensor>>(Call::read_outputs, "reading the outputs", 0s);
}

std::vector<OutputFacts> Worker::list_outputs() {
  return call<std::vector<OutputFacts>>(Call::list_outputs, "reading the outputs", 0s);
}

std::vector<Layer> Worker::list_layers() {
  return call<std::vector<Layer>>(Call::list_layers, "listing the layers", 0s);
}

std::optional<Tensor> Worker::read_layer(const std::string& name) {
  return call<std::optional<Tensor>>(Call::read_layer, "reading a layer", 0s, name);
}

void Worker::plan_generation(const GenerationSize& size) {
  call<bool>(Call::plan, "making room for its cache", others_turns(), size);
}

Logits Worker::next_logits(std::optional<std::int64_t> token) {
  return call<Logits>(Call::next_logits, "running the model", 0s, token);
}

std::vector<std::int64_t> Worker::tokenize(const std::string& text) {
  return call<std::vector<std::int64_t>>(Call::tokenize, "tokenizing the prompt", 0s, text);
}

std::string Worker::detokenize(const std::vector<std::int64_t>& tokens) {
  return call<std::string>(Call::detokenize, "turning tokens into text", 0s, tokens);
}

std::vector<ProfiledRun> Worker::end_profile() {
  return call<std::vector<ProfiledRun>>(Call::end_profile, "reading the profile", 0s);
}

Health Worker::health() { return call<Health>(Call::health, "reading its memory", 0s); }

Status Worker::status() {
  auto status = call<Status>(Call::status, "reading its settings back", 0s);
  if (on_libraries_) on_libraries_(status.libraries);
  if (gpu_) gpu_->report(status.read_back.accelerator, status.notices);
  return status;
}

Memory Worker::memory() {
  auto memory = call<Memory>(Call::memory, "reading its memory", 0s);
  if (gpu_) memory.device_bytes = gpu_->used_bytes();
  return memory;
}

Nanoseconds Worker::unload() { return call<Nanoseconds>(Call::unload, "unloading the model", others_turns()); }

}  // namespace inferometer
