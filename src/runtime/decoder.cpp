#include "runtime/decoder.hpp"

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {

std::vector<TensorInfo> Decoder::inputs() const {
  return {{std::string(prompt_input), DType::int64, {1, open_size}, {"", std::string(prompt_axis)}}};
}

std::vector<std::int64_t> Decoder::tokenize(std::string_view /*text*/) const {
  fail(ErrorKind::unavailable, "the model has no tokenizer of its own");
}

std::string Decoder::detokenize(std::span<const std::int64_t> /*tokens*/) const {
  fail(ErrorKind::unavailable, "the model has no tokenizer of its own");
}

std::vector<TensorInfo> Decoder::outputs() const { return {{"logits", DType::float32, {1, language_.vocabulary}}}; }

void Decoder::prepare(std::span<const Shape> shapes) {
  const auto prompt = find_tensor(inputs(), prompt_input);
  const std::int64_t tokens = prompt ? shapes[*prompt].back() : 0;
  if (!language_.has_encoder && language_.context != 0 && tokens > language_.context) {
    fail(ErrorKind::usage, "expected at most the model's context of {} tokens; found {}", language_.context, tokens);
  }
  reserve({.longest_prompt = tokens, .new_tokens = 1});
  inputs_.resize(shapes.size());
}

void Decoder::write_input(std::size_t index, const Tensor& tensor) {
  if (index == find_tensor(inputs(), prompt_input)) check_prompt(tensor, language_);
  inputs_[index] = tensor;
}

void Decoder::launch() {
  forget();
  logits_ = prefill(inputs_);
}

void Decoder::read_output(std::size_t /*index*/, Tensor& tensor) {
  tensor = Tensor(DType::float32, {1, std::ssize(logits_)}, std::as_bytes(logits_));
}

void check_prompt(const Tensor& prompt, const LanguageModel& language) {
  if (prompt.shape().front() != 1 || prompt.size() == 0)
    fail(ErrorKind::usage, "expected a prompt of one row with at least one token; found {}", describe(prompt));
  for (const std::int64_t token : prompt.values<std::int64_t>()) {
    if (token >= 0 && token < language.vocabulary) continue;
    fail(ErrorKind::usage, "expected token ids from 0 to {}; found {}. Use the tokenizer of this model",
         language.vocabulary - 1, token);
  }
}

}  // namespace inferometer
