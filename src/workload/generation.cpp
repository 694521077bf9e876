#include "workload/generation.hpp"

#include "core/top_token.hpp"

namespace inferometer {
namespace {

/// A request goes on after logits that hold NaN, so that its work is fixed.
std::int64_t feedable(std::int64_t token) { return token == no_token ? 0 : token; }

}  // namespace

Generation::Generation(LoadedModel& model) : model_(model), decoder_(*model.session().decoder()) {}

void Generation::plan(const GenerationSize& size) {
  decoder_.reserve(size);
  tokens_.assign(size.new_tokens, 0);
}

void Generation::hold(std::span<CaseInputs> cases) {
  cases_ = cases;
  slot_ = Step::same_case;
  made_ = 0;
}

SetUp Generation::set_up(Step step, Timed /*timed*/) {
  const auto start = Clock::now();
  if (step.slot != Step::same_case) slot_ = step.slot;
  const CaseInputs& tensors = cases_[slot_];
  inputs_ = std::span(tensors).first(model_.inputs().size());
  fed_ = tensors.size() > inputs_.size() ? tensors.back().values<std::int64_t>() : tokens_;
  decoder_.forget();
  return {.own = Clock::now() - start, .slot = slot_};
}

void Generation::launch() {
  model_.note_launch();
  tokens_[0] = top_token(decoder_.prefill(inputs_));
  made_ = 1;
}

void Generation::step() {
  tokens_[made_] = top_token(decoder_.step(feedable(fed_[made_ - 1])));
  ++made_;
}

void Generation::after_run() {
  if (model_.request().instruments.profile) decoder_.after_profiled_run();
}

Logits Generation::next_logits(std::optional<std::int64_t> token) {
  if (!token) decoder_.forget();
  const auto start = Clock::now();
  const std::span<const float> logits = token ? decoder_.step(feedable(*token)) : decoder_.prefill(inputs_);
  const Nanoseconds time = Clock::now() - start;
  return {{logits.begin(), logits.end()}, time};
}

std::vector<TensorInfo> Generation::outputs() const { return {{"tokens", DType::int64, {1, open_size}}}; }

void Generation::read_output(std::size_t /*index*/, Tensor& tensor) {
  tensor = Tensor(DType::int64, {1, std::ssize(tokens_)}, std::as_bytes(std::span(tokens_)));
}

}  // namespace inferometer
