#pragma once

#include "models/model.hpp"

namespace inferometer {

/// How the names of a cache's inputs and outputs pair up. Each has "%d" in place of the layer's number.
struct CacheNames {
  std::string past;
  std::string present;
};

/// What the JSON files beside a language model's graphs say. A size is 0 where they do not tell.
struct LanguageConfig {
  std::vector<ModelFile> files;  ///< Those that were read, and the tokenizer.
  std::int64_t vocabulary = 0;
  std::int64_t context = 0;
  std::int64_t encoder_context = 0;
  std::int64_t cache_heads = 0;
  std::int64_t head_size = 0;
  std::optional<std::int64_t> start_token;  ///< Of the decoder that follows an encoder.
  std::int64_t mel_bins = 0;                ///< This and `frames` are the sizes of Whisper's input.
  std::int64_t frames = 0;

  // Only onnxruntime-genai's builder writes these.
  std::string decoder_file;
  std::vector<CacheNames> cache_names;
  bool shares_cache = false;  ///< The decoder in `decoder_file` can extend its cache in place.
};

/// For graphs that lie in this folder. A part replaces the file of its role.
LanguageConfig read_language_config(const fs::path& folder, const Parts& parts);

}  // namespace inferometer
