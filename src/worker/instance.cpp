#include "worker/instance.hpp"

#include "runtime/denormals.hpp"

namespace inferometer {

void Instance::load(const Runtime& runtime, Request request, const LoadOrder& order, LoadLog::Observer observer) {
  model_.emplace(runtime, std::move(request), std::move(observer));
  std::vector<Carry> carries;
  if (!model_->session().unknowns().any()) carries = parse_carries(order.carries, model_->outputs(), model_->inputs());
  calls_.emplace(*model_, std::move(carries), order.bind);
}

void Instance::hold(std::span<CaseInputs> cases, const HoldOptions& options) {
  if (!std::exchange(has_held_, true) && options.shapes_change) model_->session().expect_changing_shapes();
  calls_->hold(cases);
  if (!options.staged) return;
  calls_->stage(*options.staged);
  DenormalScope::forget_any_met();
}

Block& Instance::run(const BlockRequest& request, std::span<const Step> steps) {
  return after(loop_.run(*calls_, request, steps));
}

Block& Instance::serve(ArrivalQueue& queue, Nanoseconds free_at) { return after(loop_.serve(*calls_, queue, free_at)); }

Block& Instance::after(Block& block) {
  model_->note_run();
  return block;
}

}  // namespace inferometer
