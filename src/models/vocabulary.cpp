#include "models/vocabulary.hpp"

#include "core/errors.hpp"
#include "core/json.hpp"
#include "models/gguf_file.hpp"

namespace inferometer {
namespace vocabulary {
namespace {

/// The text of each ordinary token, by id. Special tokens are left out, since converters and fine-tuning rename them.
using Texts = std::map<std::int64_t, std::string>;

Texts read_gguf(const fs::path& path) {
  constexpr std::int64_t normal = 1;
  const MappedFile mapped(path);
  const GgufFile file(mapped.bytes());
  const auto tokens = file.texts(gguf_tokens_key);
  const auto types = file.integers("tokenizer.ggml.token_type");
  Texts texts;
  for (std::int64_t id = 0; id < std::ssize(tokens); ++id) {
    if (id >= std::ssize(types) || types[id] == normal) texts.emplace_hint(texts.end(), id, tokens[id]);
  }
  return texts;
}

/// In a tokenizer.json, model.vocab maps texts to ids. For a unigram model it lists pairs of a text and a score.
class TokenizerScanner final : public JsonEvents {
 public:
  Texts texts;

  void key(const std::string& name) override { keys_.back() = name; }
  void open(Json::Kind /*kind*/) override { keys_.emplace_back(); }
  void close() override { keys_.pop_back(); }
  void add(Json value) override {
    if (keys_.size() < 3 || keys_[0] != "model" || keys_[1] != "vocab") return;
    if (keys_.size() == 3 && value.is_integer()) texts[value.integer()] = keys_[2];
    if (keys_.size() == 4 && value.kind() == Json::Kind::text) texts.emplace(std::ssize(texts), value.text());
  }

 private:
  std::vector<std::string> keys_;
};

Texts read_tokenizer(const fs::path& path) {
  constexpr int deepest = 32;
  const MappedFile file(path);
  TokenizerScanner scanner;
  with_context(path.string(), [&] { scan_json(as_text(file.bytes()), deepest, scanner); });
  return std::move(scanner.texts);
}

bool is_in_gguf(const Model& model) { return model.format == "gguf" && model.language->has_own_tokenizer; }

/// Empty if the model has none.
fs::path file_of(const Model& model) {
  if (is_in_gguf(model)) return model.file();
  return model.has_file("tokenizer") ? model.file("tokenizer") : fs::path();
}

Texts texts_of(const Model& model) { return (is_in_gguf(model) ? read_gguf : read_tokenizer)(file_of(model)); }

}  // namespace
}  // namespace vocabulary

bool have_one_vocabulary(const Model& one, const Model& other) {
  const fs::path our_file = vocabulary::file_of(one);
  const fs::path their_file = vocabulary::file_of(other);
  if (our_file.empty() || their_file.empty() || our_file == their_file) return true;
  const vocabulary::Texts theirs = vocabulary::texts_of(other);
  std::size_t shared = 0;
  std::size_t different = 0;
  for (const auto& [id, text] : vocabulary::texts_of(one)) {
    const auto found = theirs.find(id);
    if (found == theirs.end()) continue;
    ++shared;
    if (found->second != text) ++different;
  }
  // A converter may spell a few tokens in its own way, whereas two vocabularies differ in most.
  return different * 50 <= shared;
}

}  // namespace inferometer
