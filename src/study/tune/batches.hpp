#pragma once

#include "study/study.hpp"

namespace inferometer {

/// One choice of model, runtime, threads and instances, at each size of batch, from the smallest.
using BatchLadder = std::vector<SubjectSettings>;

struct ThroughputSpace {
  std::vector<BatchLadder> ladders;  ///< The first holds the job's first subject, whose label it keeps.
  bool has_given_sizes = false;
};

/// The sizes are the user's. If the job sets none, and its inputs are generated, they are 1, 2, 4 and so on.
ThroughputSpace throughput_space(const Job& job, const Testbed& testbed);

}  // namespace inferometer
