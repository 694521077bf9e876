#pragma once

#include <functional>

#include "worker/channel.hpp"
#include "worker/child.hpp"
#include "worker/protocol.hpp"

namespace inferometer {

struct WorkerSettings {
  fs::path program;
  Nanoseconds timeout = std::chrono::minutes(10);  ///< For each vendor call.
  std::function<void(std::string_view)> echo;      ///< Gets what the runtime prints.
  std::function<void(const Notice&)> on_notice;    ///< Gets notices as they come up, in case the command then fails.
  std::function<void(std::span<const std::string>)> on_libraries;  ///< Gets those of each status.
};

/// A worker process, driven from its parent. Whatever the runtime does, a call returns or throws an Error that has the
/// runtime's last words. After a `crash` or a `timeout` the worker is gone.
class Worker {
 public:
  using Take = std::function<void(const Block&)>;

  Worker(const WorkerSettings& settings, std::string runtime, std::size_t padding = 0);

  LibraryFacts probe(const fs::path& library);
  Signature load(const LoadOrder& order);
  /// Replaces the cases that it holds, each a tensor for every input.
  void hold(const std::vector<std::vector<const Tensor*>>& cases, const Deal& deal);
  /// Runs each instance on the case in place until it has met the request. Hands over the samples in one or more
  /// pieces.
  void run(const BlockRequest& request, const Take& take = [](const Block&) {}) { play({}, request, take); }
  /// The same, but with one run for each step, as far as the request's `max_time` allows. Returns how many steps every
  /// instance has made.
  std::uint64_t play(std::span<const Step> steps, BlockRequest request, const Take& take);
  /// A block for each instance, which may be empty. Together they hold the earliest of the arrivals.
  std::vector<Block> serve(const Arrivals& arrivals);
  std::vector<Tensor> read_outputs();
  std::vector<OutputFacts> list_outputs();
  std::vector<ProfiledRun> end_profile();
  Vitals vitals();
  Status status();
  /// To be asked after the last timed run.
  Memory memory();
  Nanoseconds unload();

  /// Stops its threads, spinning pools included, until the next call.
  void freeze() { child_.freeze(); }

 private:
  template <class Reply, class... Arguments>
  Reply call(Call kind, std::string_view activity, Nanoseconds allowance, const Arguments&... arguments);
  /// The time that further instances may take, where each makes a call in turn.
  Nanoseconds others_turns() const { return timeout_ * static_cast<std::int64_t>(instances_ - 1); }
  void check_run_times(const Block& block);
  [[noreturn]] void fail_with_last_words(ErrorKind kind, const std::string& message);
  [[noreturn]] void fail_by_timeout();

  std::string runtime_;
  Nanoseconds timeout_;
  std::function<void(const Notice&)> on_notice_;
  std::function<void(std::span<const std::string>)> on_libraries_;
  std::size_t instances_ = 1;
  Child child_;
  Channel channel_;
  Clock::time_point deadline_;
  std::string_view activity_;
};

}  // namespace inferometer
