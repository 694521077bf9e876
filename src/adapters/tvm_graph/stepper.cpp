#include "adapters/tvm_graph/stepper.hpp"

#include "core/errors.hpp"
#include "models/tvm_kernels.hpp"

namespace inferometer::tvm_graph {
namespace {

[[noreturn]] void refuse_build(const Api& api) {
  fail(ErrorKind::unavailable,
       "cannot profile with {}: it has no debug executor that runs single nodes. Give a later TVM, built with "
       "USE_PROFILER, with --library",
       api.library().path().string());
}

}  // namespace

Stepper::Stepper(const Api& api, const Value& executor, const TvmGraph& graph, dlpack::Device device)
    : api_(api),
      device_(device),
      run_all_(api.find_method(executor, "run")),
      run_to_node_(api.find_method(executor, "execute_node")) {
  if (!run_to_node_) refuse_build(api);
  for (const TvmGraph::Call& call : graph.calls) {
    arguments_.push_back({static_cast<std::int64_t>(call.node)});
    steps_.push_back({call.name, tvm_kernel_type(call.kernel)});
  }
}

void Stepper::run() {
  const auto run_start = Clock::now();
  auto start = run_start;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    // Asked for the node that it ran last, the executor does nothing.
    if (steps_.size() == 1) {
      api_.invoke(run_all_);
    } else {
      api_.call(run_to_node_, arguments_[i]);
    }
    if (device_.type != dlpack::cpu) api_.synchronize(device_);
    const auto end = Clock::now();
    steps_[i].start = start - run_start;
    steps_[i].time = end - start;
    start = end;
  }
}

void Stepper::end_run() { runs_.push_back({steps_}); }

Value find_debug_executor_maker(const Api& api) {
  Value maker = api.find_global("tvm.graph_executor_debug.create");
  if (!maker) refuse_build(api);
  return maker;
}

}  // namespace inferometer::tvm_graph
