#pragma once

#include "worker/protocol.hpp"
#include "workload/generation.hpp"

namespace inferometer {

/// One session in a worker, with the loop that times it. Made and driven on one thread.
class Instance {
 public:
  void load(const Runtime& runtime, Request request, const LoadOrder& order, LoadLog::Observer observer);
  /// The cases stay with the caller, and may be shared with other instances.
  void hold(std::span<CaseInputs> cases, const HoldOptions& options);
  Block& run(const BlockRequest& request, std::span<const Step> steps);
  Block& serve(ArrivalQueue& queue, Nanoseconds free_at);
  void unload() { model_.reset(); }

  LoadedModel& model() { return *model_; }
  std::vector<Notice> notices() const { return model_ ? model_->log().notices() : std::vector<Notice>(); }
  ModelWorkload& workload() { return *workload_; }
  /// The subject must generate.
  Generation& generation() { return dynamic_cast<Generation&>(*workload_); }
  bool has_outputs() const { return workload_ && workload_->has_outputs(); }

 private:
  Block& after(Block& block);

  TimingLoop loop_;
  std::unique_ptr<ModelWorkload> workload_;  ///< It outlives the model, which may work in its memory.
  std::optional<LoadedModel> model_;
  bool has_held_ = false;
};

}  // namespace inferometer
