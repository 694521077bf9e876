#include "models/language_config.hpp"

#include "core/errors.hpp"
#include "core/json.hpp"

namespace inferometer {
namespace language_config {
namespace {

/// The first of these fields that is there; 0 if none is.
std::int64_t size_in(const Json& object, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const Json* field = object.find(key);
    if (field == nullptr) continue;
    if (field->integer() < 0 || field->integer() > INT32_MAX)
      fail(ErrorKind::file, "expected a size from 0 to {} as '{}'; found {}", INT32_MAX, key, field->integer());
    return field->integer();
  }
  return 0;
}

void read_start_token(const Json& json, LanguageConfig& config) {
  if (const Json* token = json.find("decoder_start_token_id")) config.start_token = token->integer();
}

void read_transformers(const Json& json, LanguageConfig& config) {
  config.vocabulary = size_in(json, {"vocab_size"});
  const Json* has_encoder = json.find("is_encoder_decoder");
  if (has_encoder != nullptr && has_encoder->flag()) {
    // T5 has `n_positions` too, but its positions are relative and have no end.
    config.context = size_in(json, {"max_target_positions", "max_position_embeddings"});
    config.encoder_context = size_in(json, {"max_position_embeddings"});
  } else {
    config.context = size_in(json, {"max_position_embeddings", "n_positions", "max_seq_len"});
  }
  config.cache_heads = size_in(json, {"num_key_value_heads"});
  config.head_size = size_in(json, {"head_dim", "d_kv"});
  config.mel_bins = size_in(json, {"num_mel_bins"});
  config.frames = 2 * size_in(json, {"max_source_positions"});  // Whisper's second convolution has a stride of 2
  read_start_token(json, config);
}

void read_genai(const Json& json, LanguageConfig& config) {
  const Json& model = json["model"];
  const Json& decoder = model["decoder"];
  const auto take = [](std::int64_t& size, std::int64_t found) { size = found != 0 ? found : size; };
  take(config.vocabulary, size_in(model, {"vocab_size"}));
  take(config.context, size_in(model, {"context_length"}));
  take(config.cache_heads, size_in(decoder, {"num_key_value_heads"}));
  take(config.head_size, size_in(decoder, {"head_size"}));
  if (const Json* name = decoder.find("filename")) config.decoder_file = name->text();

  const Json* inputs = decoder.find("inputs");
  const Json* outputs = decoder.find("outputs");
  for (const char* kind : {"key", "value"}) {
    const Json* past = inputs != nullptr ? inputs->find(format("past_{}_names", kind)) : nullptr;
    const Json* present = outputs != nullptr ? outputs->find(format("present_{}_names", kind)) : nullptr;
    if (past != nullptr && present != nullptr) config.cache_names.push_back({past->text(), present->text()});
  }
  const Json* search = json.find("search");
  const Json* shares = search != nullptr ? search->find("past_present_share_buffer") : nullptr;
  config.shares_cache = shares != nullptr && shares->flag();
}

/// On the Hugging Face hub, the graphs are in onnx/ and the other files are above it.
std::optional<fs::path> find_file(const fs::path& folder, const std::string& role, const Parts& parts) {
  if (parts.contains(role)) return parts.at(role);
  std::error_code ignored;
  const std::string name = role + ".json";
  if (fs::exists(folder / name, ignored)) return folder / name;
  if ((fs::absolute(folder / ".", ignored).lexically_normal()).parent_path().filename() != "onnx") return std::nullopt;
  const fs::path above = (folder / ".." / name).lexically_normal();
  const bool is_hub_layout = fs::exists(fs::path(above).replace_filename("config.json"), ignored);
  return is_hub_layout && fs::exists(above, ignored) ? std::optional(above) : std::nullopt;
}

}  // namespace
}  // namespace language_config

LanguageConfig read_language_config(const fs::path& folder, const Parts& parts) {
  LanguageConfig config;
  const auto take = [&](const std::string& role, void (*read)(const Json&, LanguageConfig&)) {
    const auto path = language_config::find_file(folder, role, parts);
    if (!path) return;
    const MappedFile file(*path);
    if (read != nullptr) with_context(path->string(), [&] { read(parse_python_json(as_text(file.bytes())), config); });
    config.files.push_back({role, *path});
  };
  take("config", language_config::read_transformers);
  take("generation_config", language_config::read_start_token);
  take("genai_config", language_config::read_genai);
  take("tokenizer", nullptr);
  return config;
}

}  // namespace inferometer
