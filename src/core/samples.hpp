#pragma once

#include <cstdint>
#include <string_view>

#include "inferometer/records/timing.hpp"

namespace inferometer {

/// One run. Both times count from the same start.
struct Sample {
  std::int64_t launch_ns = 0;  ///< Until the launching call returned.
  std::int64_t total_ns = 0;
  std::int64_t waited_ns = 0;  ///< How much of both lay between a request's arrival and the start of its run.
  std::uint64_t slot = 0;      ///< Which of the cases that the worker held it ran.
  std::int64_t device_ns = 0;  ///< By the device's own clock, without our copies; 0 if it has none.
};

/// Where a run of samples belongs.
struct SampleOrigin {
  std::string_view subject;
  std::size_t process = 0;
  std::string_view case_name;
  std::string_view phase;  ///< "first", "warmup" or "timed"; in a comparison also "lead" or "extra".
  std::size_t instance = 0;
};

}  // namespace inferometer
