#pragma once

#include "runtime/decoder.hpp"
#include "runtime/loaded_model.hpp"
#include "workload/model_workload.hpp"

namespace inferometer {

struct Logits {
  std::vector<float> values;
  Nanoseconds time{};  ///< Of the call that gave them.
};

/// A run is one request: from an empty cache, the prefill and its token, and then a greedy step for each further token.
/// It goes on past an end token, so that its work is fixed. A case may have one more tensor than the model has inputs:
/// the tokens to feed in place of the model's own choices.
class Generation final : public ModelWorkload {
 public:
  explicit Generation(LoadedModel& model);

  /// It must be called before any run.
  void plan(const GenerationSize& size);
  /// Starts the case that is in place, or goes on with this token. It is no run.
  Logits next_logits(std::optional<std::int64_t> token);
  Decoder& decoder() const { return decoder_; }

  void hold(std::span<CaseInputs> cases) override;
  void stage(Step step) override { set_up(step, Timed::compute); }
  SetUp set_up(Step step, Timed timed) override;
  void launch() override;
  bool finishes_later() const override { return true; }
  std::size_t later_steps() const override { return tokens_.size() - 1; }
  void step() override;
  void after_run() override;

  std::vector<TensorInfo> outputs() const override;
  bool has_outputs() const override { return made_ != 0; }
  void read_output(std::size_t index, Tensor& tensor) override;
  std::uint64_t harness_bytes() const override { return 0; }

 private:
  LoadedModel& model_;
  Decoder& decoder_;
  std::span<CaseInputs> cases_;
  std::uint32_t slot_ = Step::same_case;
  std::span<const Tensor> inputs_;
  std::span<const std::int64_t> fed_;  ///< The tokens that the steps take: the case's, or else `tokens_`.
  std::vector<std::int64_t> tokens_;
  std::size_t made_ = 0;
};

}  // namespace inferometer
