#pragma once

#include "models/format.hpp"
#include "models/language_config.hpp"

namespace inferometer {

/// The graphs of a language model. Each is a plain model with one entry.
struct LanguageGraphs {
  std::optional<Model> encoder;
  Model decoder;                       ///< It makes the first step, and the others too unless there is a later one.
  std::optional<Model> later_decoder;  ///< It takes the cache that `decoder` has made.
  LanguageConfig config;
  std::vector<TensorInfo> inputs;    ///< What a request takes: the prompt, or the encoder's own inputs.
  std::int64_t encoder_context = 0;  ///< The longest prompt that the encoder takes; 0 if the files do not tell.

  const Model& stepping_decoder() const { return later_decoder ? *later_decoder : decoder; }
};

/// Null if there is none.
const TensorInfo* tensor_named(std::span<const TensorInfo> tensors, std::string_view name);

/// The output from which this input is fed in the next step. Empty unless the name is that of a part of the cache.
std::string present_name(const std::string& input, const LanguageConfig& config);

/// Whether the graph gives logits for tokens, and has a cache that grows, as tensors or as state.
bool is_cached_decoder(const Entry& entry, const LanguageConfig& config);

/// Finds the sizes of the model that these graphs make up. A file error if they do not tell the vocabulary.
LanguageModel describe_language(LanguageGraphs graphs);

/// Gives an ONNX or IR model its `language` and the files beside it, if it is a decoder that can generate by itself.
void note_lone_decoder(const ModelSource& source, Model& model);

}  // namespace inferometer
