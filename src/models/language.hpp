#pragma once

#include <cstdint>
#include <memory>

namespace inferometer {

struct LanguageGraphs;

/// What the files of a model that generates tokens say of it.
struct LanguageModel {
  std::int64_t vocabulary = 0;     ///< The number of logits. It is never 0.
  std::int64_t context = 0;        ///< The most tokens that the decoder can hold; 0 if the files do not tell.
  bool has_encoder = false;        ///< The prompt then goes to the encoder, and the decoder starts from one token.
  bool has_one_call = false;       ///< It is a lone graph, which data options can feed for a single step.
  bool has_own_tokenizer = false;  ///< Its runtime turns text into tokens. Otherwise a "tokenizer" file may.
  std::shared_ptr<const LanguageGraphs> graphs;  ///< Null unless it is made of ONNX or IR graphs.
};

}  // namespace inferometer
