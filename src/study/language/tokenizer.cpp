#include "study/language/tokenizer.hpp"

#include "core/errors.hpp"
#include "core/json.hpp"
#include "core/subprocess.hpp"
#include "runtime/install.hpp"

namespace inferometer {
namespace {

constexpr int tokenizers_not_installed = 3;

Json ask_tokenizers(const fs::path& file, const Json& items) {
  std::vector<std::string> command = python_command("tokens", "a tokenizer.json");
  command.push_back(fs::absolute(file));
  const Descriptor input = file_in_memory(as_bytes(to_text(items)));
  const Capture output;
  const Capture errors;
  const int status =
      Subprocess(spawn(command, {.input = input.get(), .output = output.descriptor(), .errors = errors.descriptor()}))
          .wait();
  if (status == tokenizers_not_installed) {
    fail(ErrorKind::unavailable,
         "{} needs the package `tokenizers`. Install it with: pip install 'inferometer[text]'. Or give token ids",
         file.string());
  }
  if (status == 0) return parse_json(output.text());
  fail(ErrorKind::file, "{}: {}", file.string(),
       output.text().empty() ? split(errors.text(), '\n').back() : output.text());
}

}  // namespace

bool Tokenizer::is_in(const Model& model) { return model.language->has_own_tokenizer || model.has_file("tokenizer"); }

void Tokenizer::tokenize(std::span<Prompt> prompts) const {
  Json texts(Json::Kind::list);
  for (Prompt& prompt : prompts) {
    if (!prompt.text) continue;
    if (!is_in(*model_)) {
      fail(ErrorKind::usage,
           "{}: the model has no tokenizer. Give one with --part tokenizer=tokenizer.json, or give token ids",
           prompt.origin);
    }
    if (model_->has_file("tokenizer")) texts.add(Json(*prompt.text));
    if (!model_->has_file("tokenizer")) prompt.tokens = target_->tokenize(*prompt.text);
  }
  if (texts.items().empty()) return;
  const Json answer = ask_tokenizers(model_->file("tokenizer"), texts);
  auto next = answer.items().begin();
  for (Prompt& prompt : prompts) {
    if (!prompt.text) continue;
    for (const Json& token : (next++)->items()) prompt.tokens.push_back(token.integer());
  }
}

std::vector<std::string> Tokenizer::texts_of(std::span<const std::vector<std::int64_t>> token_lists) const {
  std::vector<std::string> texts;
  if (model_->has_file("tokenizer")) {
    Json lists(Json::Kind::list);
    for (const std::vector<std::int64_t>& tokens : token_lists) {
      Json& list = lists.add(Json(Json::Kind::list));
      for (const std::int64_t token : tokens) list.add(Json(token));
    }
    try {
      const Json answer = ask_tokenizers(model_->file("tokenizer"), lists);
      for (const Json& text : answer.items()) texts.push_back(text.text());
    } catch (const Error&) {
      texts.clear();  // the text only illustrates a result, so it is not worth the result
    }
  } else if (model_->language->has_own_tokenizer) {
    for (const std::vector<std::int64_t>& tokens : token_lists) texts.push_back(target_->detokenize(tokens));
  }
  texts.resize(token_lists.size());
  return texts;
}

}  // namespace inferometer
