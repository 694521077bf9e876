#pragma once

#include "adapters/openvino/api.hpp"
#include "runtime/graph_call.hpp"

namespace inferometer::ov {

/// What the calls of one compiled model have in common. It must outlive them.
struct CallContext {
  const Api& api;
  const CompiledModel& compiled;
  std::span<const ElementType> input_types;
  bool flush_denormals = false;
  bool keeps_state = false;
  std::int64_t runs = 0;                 ///< Of all calls, since the profile last took this count.
  const InferRequest* latest = nullptr;  ///< That of the last run.
};

/// Each call has an infer request, and so outputs and state, of its own.
std::unique_ptr<GraphCall> open_request_call(CallContext& context);

}  // namespace inferometer::ov
