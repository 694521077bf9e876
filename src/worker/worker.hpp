#pragma once

#include "measure/gpu_watch.hpp"
#include "worker/channel.hpp"
#include "worker/child.hpp"
#include "worker/target.hpp"

namespace inferometer {

struct WorkerSettings {
  fs::path program;
  fs::path python;  ///< If there is one, this interpreter is the worker, and loads our library.
  Nanoseconds timeout = std::chrono::minutes(10);  ///< For each vendor call.
  std::function<void(std::string_view)> echo;      ///< Gets what the runtime prints.
  std::function<void(const Notice&)> on_notice;    ///< Gets notices as they come up, in case the command then fails.
  std::function<void(std::span<const std::string>)> on_libraries;  ///< Gets the libraries that a worker loaded.
  /// Called before the first run of a subject whose runtime copies to or from its device in every run. It is
  /// told whether that load filled a cache.
  std::function<void(bool)> on_timed_copies;
};

/// The real Target: a worker process, driven from its parent. Its errors end with the last lines that the runtime
/// printed.
class Worker final : public Target {
 public:
  Worker(const WorkerSettings& settings, std::string runtime, std::size_t padding = 0);

  LibraryFacts probe(const fs::path& library);
  Signature load(const LoadOrder& order) override;
  Signature signature() override;
  void hold(const std::vector<std::vector<const Tensor*>>& cases, const HoldOptions& options) override;
  std::uint64_t play(std::span<const Step> steps, BlockRequest request, const Take& take) override;
  std::vector<Block> serve(const Arrivals& arrivals) override;
  std::vector<Tensor> read_outputs() override;
  std::vector<OutputFacts> list_outputs() override;
  std::vector<Layer> list_layers() override;
  std::optional<Tensor> read_layer(const std::string& name) override;
  void plan_generation(const GenerationSize& size) override;
  Logits next_logits(std::optional<std::int64_t> token) override;
  std::vector<std::int64_t> tokenize(const std::string& text) override;
  std::string detokenize(const std::vector<std::int64_t>& tokens) override;
  std::vector<ProfiledRun> end_profile() override;
  Health health() override;
  Status status() override;
  Memory memory() override;
  Nanoseconds unload() override;
  void freeze() override { child_.freeze(); }

 private:
  template <class Reply, class... Arguments>
  Reply call(Call kind, std::string_view activity, Nanoseconds allowance, const Arguments&... arguments);
  /// Instances load and unload one after another, so each further one adds a timeout to the deadline.
  Nanoseconds others_turns() const { return timeout_ * static_cast<std::int64_t>(instances_ - 1); }
  void look_at_gpu();
  void check_run_times(const Block& block);
  [[noreturn]] void fail_with_last_words(ErrorKind kind, const std::string& message);
  [[noreturn]] void fail_by_timeout();

  std::string runtime_;
  Nanoseconds timeout_;
  std::function<void(const Notice&)> on_notice_;
  std::function<void(std::span<const std::string>)> on_libraries_;
  std::function<void(bool)> on_timed_copies_;
  std::size_t instances_ = 1;
  std::optional<GpuWatch> gpu_;  ///< It outlives the process, which would otherwise count as a stranger.
  Child child_;
  Channel channel_;
  Clock::time_point deadline_;
  std::string_view activity_;
};

}  // namespace inferometer
