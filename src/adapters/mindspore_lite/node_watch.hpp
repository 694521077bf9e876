#pragma once

#include <exception>
#include <mutex>
#include <thread>

#include "adapters/mindspore_lite/layer_watch.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::mindspore {

/// The callbacks round each node of a run, which are empty unless there are instruments. They time the nodes, and fill
/// the existing folders of the dumps "operator_inputs" and "operator_outputs" with raw tensors, named as by the vendor.
class NodeWatch {
 public:
  NodeWatch(const Api& api, const Request& request);
  NodeWatch(const NodeWatch&) = delete;
  NodeWatch& operator=(const NodeWatch&) = delete;

  const NodeCallback& before() const { return before_; }
  const NodeCallback& after() const { return after_; }

  LayerTap* layers() { return layers_ ? &*layers_ : nullptr; }

  void begin_run() {
    if (layers_) layers_->begin_run();
    if (!instruments_.profile) return;
    calls_.clear();
    run_start_ = Clock::now();
  }
  /// What went wrong in a callback, which must not throw through the runtime's threads.
  void rethrow() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  void end_run() { runs_.push_back({.operators = calls_}); }
  std::vector<ProfiledRun> take_runs() { return std::exchange(runs_, {}); }

 private:
  void dump(const std::string& side, const Tensors& tensors, const NodeFacts& node);

  const Api& api_;
  const Instruments& instruments_;
  NodeCallback before_;
  NodeCallback after_;
  Clock::time_point run_start_;
  std::vector<ProfiledRun> runs_;

  std::mutex mutex_;  ///< For the rest: nodes may run on several threads.
  std::map<std::thread::id, Clock::time_point> starts_;
  std::vector<OperatorTime> calls_;
  std::optional<LayerWatch> layers_;
  std::exception_ptr failure_;
};

}  // namespace inferometer::mindspore
