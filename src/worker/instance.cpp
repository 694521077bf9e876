#include "worker/instance.hpp"

#include "runtime/denormals.hpp"
#include "workload/calls.hpp"

namespace inferometer {

void Instance::load(const Runtime& runtime, Request request, const LoadOrder& order, LoadLog::Observer observer) {
  model_.emplace(runtime, std::move(request), std::move(observer));
  if (order.generation) {
    workload_ = std::make_unique<Generation>(*model_);
    if (order.generation->new_tokens != 0) generation().plan(*order.generation);
    return;
  }
  std::vector<Carry> carries;
  if (!model_->session().unknowns().any()) carries = parse_carries(order.carries, model_->outputs(), model_->inputs());
  workload_ = std::make_unique<Calls>(*model_, std::move(carries), order.bind);
}

void Instance::hold(std::span<CaseInputs> cases, const HoldOptions& options) {
  if (!std::exchange(has_held_, true) && options.shapes_change) model_->session().expect_changing_shapes();
  workload_->hold(cases);
  if (!options.staged) return;
  workload_->stage(*options.staged);
  DenormalScope::forget_any_met();
}

Block& Instance::run(const BlockRequest& request, std::span<const Step> steps) {
  return after(loop_.run(*workload_, request, steps));
}

Block& Instance::serve(ArrivalQueue& queue, Nanoseconds free_at) {
  return after(loop_.serve(*workload_, queue, free_at));
}

Block& Instance::after(Block& block) {
  model_->note_run();
  return block;
}

}  // namespace inferometer
