#pragma once

#include <ggml.h>

#include "core/operator_time.hpp"
#include "core/text.hpp"

namespace inferometer::llama {

/// Times the graph's nodes. The library asks before each node whether to stop after it, and then says when it is done.
class NodeClock {
 public:
  static bool watch(ggml_tensor* node, bool is_asking, void* self) {
    auto& clock = *static_cast<NodeClock*>(self);
    if (is_asking) {
      clock.node_start_ = Clock::now();
      return computes(*node);
    }
    const Nanoseconds time = Clock::now() - clock.node_start_;
    // Several nodes of a layer share a name, so the operator is part of ours.
    const char* type = ggml_op_desc(node);
    clock.calls_.push_back(
        {format("{}: {} {}", clock.phase_, trim(node->name), type), type, time, clock.node_start_ - clock.run_start_});
    return true;
  }

  void begin_prompt() {
    calls_.clear();
    phase_ = "prompt";
    run_start_ = Clock::now();
  }
  void begin_step() { phase_ = "step"; }
  void end_run() { runs_.push_back({std::exchange(calls_, {})}); }
  std::vector<ProfiledRun> take_runs() { return std::move(runs_); }

 private:
  static bool computes(const ggml_tensor& node) {
    return node.op != GGML_OP_NONE && node.op != GGML_OP_VIEW && node.op != GGML_OP_RESHAPE &&
           node.op != GGML_OP_PERMUTE && node.op != GGML_OP_TRANSPOSE && !ggml_is_empty(&node);
  }

  std::string_view phase_;
  Clock::time_point run_start_;
  Clock::time_point node_start_;
  std::vector<OperatorTime> calls_;
  std::vector<ProfiledRun> runs_;
};

}  // namespace inferometer::llama
