#pragma once

#include <memory>

#include "measure/memory.hpp"
#include "measure/thread_team.hpp"
#include "worker/exposed_copy.hpp"
#include "worker/instance.hpp"

namespace inferometer {

/// A worker's instances of its subject, and their memory. Each function answers the `Call` of its name.
class HostedSubject {
 public:
  explicit HostedSubject(const LoadOrder& order);

  Signature signature();
  /// `receive` is called once the last cases are freed.
  void hold(const HoldOptions& options, const std::function<std::vector<CaseInputs>()>& receive);
  std::vector<const Block*> run(std::span<const InstanceRequest> requests);
  std::vector<const Block*> serve(const Arrivals& arrivals);
  void plan_generation(const GenerationSize& size);
  Generation& generation() { return instances_[0]->generation(); }
  std::vector<Tensor> read_outputs();
  std::vector<OutputFacts> list_outputs();
  LayerTap& layer_tap();
  std::vector<ProfiledRun> end_profile() { return model().session().end_profile(); }
  Status status();
  std::vector<Notice> notices() const { return instances_[0]->notices(); }
  Memory memory();
  Nanoseconds unload();

 private:
  LoadedModel& model() { return instances_[0]->model(); }
  /// Under a rate, some instances may have had no request.
  ModelWorkload& workload_with_outputs();
  /// `step` gives null for an instance that rests.
  std::vector<const Block*> run_together(const std::function<Block*(std::size_t)>& step);
  void count_harness();

  ThreadTeam threads_;
  bool bind_;
  bool has_run_ = false;
  double still_cached_ = 0;
  std::set<fs::path> own_files_;
  fs::path wheel_;  ///< The one that --library names, if any.
  std::optional<MemoryMeter> memory_;
  std::optional<ExposedCopy> copy_;
  std::vector<CaseInputs> cases_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

}  // namespace inferometer
