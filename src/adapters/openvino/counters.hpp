#pragma once

#include "adapters/openvino/api.hpp"
#include "core/operator_time.hpp"

namespace inferometer::ov {

/// Turns the performance counters of one compiled model into the times of its runs.
class Counters {
 public:
  /// The plug-ins for the CPU and the GPU give each node's mean over all runs so far, warm-up and all.
  explicit Counters(bool are_means) : are_means_(are_means) {}

  /// The sum of the `runs` since it was last called. Only means can tell of more than one.
  ProfiledRun read(const Api& api, const InferRequest& request, std::int64_t runs = 1);

 private:
  bool are_means_;
  std::int64_t runs_ = 0;
  std::vector<std::int64_t> totals_us_;  ///< What has been handed out of each node's time.
};

}  // namespace inferometer::ov
