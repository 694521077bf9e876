#pragma once

#include "runtime/graph_call.hpp"
#include "runtime/graph_feeds.hpp"
#include "runtime/runtime.hpp"

namespace inferometer {

/// One graph's part in a request: the encoder's run, the decoder's first step, or its later ones.
class GraphStage {
 public:
  /// The session outlives the stage. `result` names the output that `result()` shows and that `take_encoded` passes.
  /// `first` is the stage of the first step, if that is another.
  GraphStage(RuntimeSession& session, const std::vector<GraphInput>& inputs, const std::string& result,
             const GraphStage* first = nullptr);

  /// Makes the masks and positions for so many tokens in one run, in all, and in the encoder.
  void reserve(std::int64_t at_once, std::int64_t in_all, std::int64_t encoded);
  /// From now on the graph extends one cache of this length in place, if the runtime can.
  void share_cache(std::int64_t length);

  /// Starts a request, with the caches empty.
  void forget();
  /// These three set the inputs that stay for a whole request.
  void take_request(std::span<const Tensor> inputs);
  void take_encoded(GraphStage& encoder, std::int64_t prompt_tokens);
  void take_encoder_cache(GraphStage& first);
  /// Takes the cache from the last run of `source`, which is this stage or the first.
  void take_cache(GraphStage& source);
  /// Runs on these tokens, after `past` others.
  void run(std::span<const std::int64_t> tokens, std::int64_t past);
  OutputView result() { return call_->view(result_); }

 private:
  struct Input {
    GraphInput plan;
    std::size_t index = 0;
    std::size_t own_output = 0;    ///< That feeds a cache.
    std::size_t first_output = 0;  ///< The same among the outputs of the first step.
    Tensor values;                 ///< Ours: tokens, ones, positions, or a cache that is shared.
    bool is_shared = false;
  };

  void feed_row(const Input& input, std::int64_t first, std::int64_t count);

  std::vector<TensorInfo> outputs_;
  std::vector<Input> inputs_;
  std::size_t result_;
  Shape row_;
  std::unique_ptr<GraphCall> call_;  ///< It goes before the memory that it reads.
};

}  // namespace inferometer
