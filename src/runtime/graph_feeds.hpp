#pragma once

#include "models/language_graphs.hpp"

namespace inferometer {

/// What an input of a language model's graph is for.
enum class Feed {
  tokens,         ///< Those of this run.
  positions,      ///< Of those tokens, counting on from the cache.
  mask,           ///< A one for each token, in the cache or in this run.
  prompt_mask,    ///< A one for each token that the encoder took.
  beam,           ///< The row of the cache to go on from, which is 0.
  has_cache,      ///< False in the first step.
  request_input,  ///< An encoder's own data.
  encoded,        ///< The encoder's output.
  cache,          ///< It is empty at first, and then the last step's output.
  encoder_cache,  ///< It is empty at first, and then the first step's output.
};

struct GraphInput {
  TensorInfo info;
  Feed feed = Feed::tokens;
  std::string source;  ///< The output that a cache is fed from.
  Shape empty;         ///< A cache's shape before the first step.
};

/// Both are in the order of the graph's inputs, and refuse one that they do not know.
std::vector<GraphInput> plan_encoder_inputs(const LanguageGraphs& graphs);
std::vector<GraphInput> plan_decoder_inputs(const LanguageGraphs& graphs, const Model& decoder);

}  // namespace inferometer
