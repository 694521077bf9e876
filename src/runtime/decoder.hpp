#pragma once

#include "runtime/runtime.hpp"

namespace inferometer {

/// A language model at the level of tokens. Calls come in this order: reserve, then for each request forget, prefill,
/// and any number of steps. As a plain session, it gives the logits that follow a prompt.
class Decoder : public RuntimeSession {
 public:
  /// The prompt. An encoder that takes other data has its own inputs instead.
  std::vector<TensorInfo> inputs() const override;
  Decoder* decoder() final { return this; }

  /// Makes room for requests of up to these sizes, as a load phase. It may be called again.
  virtual void reserve(const GenerationSize& size) = 0;
  /// Empties the cache. It is not timed.
  virtual void forget() = 0;
  /// The timed calls. Each returns the logits of the last position, on the host, valid until the next call. The tokens
  /// have been checked against the vocabulary, and the lengths against `reserve`.
  virtual std::span<const float> prefill(std::span<const Tensor> inputs) = 0;
  virtual std::span<const float> step(std::int64_t token) = 0;

  /// For a model that `has_own_tokenizer`. Special tokens are added and read as the model's own tokenizer does.
  virtual std::vector<std::int64_t> tokenize(std::string_view text) const;
  virtual std::string detokenize(std::span<const std::int64_t> tokens) const;

  std::vector<TensorInfo> outputs() const final;
  void prepare(std::span<const Shape> shapes) final;
  void write_input(std::size_t index, const Tensor& tensor) final;
  void launch() final;
  void read_output(std::size_t index, Tensor& tensor) final;

 protected:
  /// The description outlives the decoder.
  explicit Decoder(const LanguageModel& language) : language_(language) {}

 private:
  const LanguageModel& language_;
  std::vector<Tensor> inputs_;
  std::span<const float> logits_;
};

/// A usage error unless the tensor is one row of at least one token, each in the vocabulary.
void check_prompt(const Tensor& prompt, const LanguageModel& language);

}  // namespace inferometer
