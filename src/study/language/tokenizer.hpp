#pragma once

#include "data/prompts.hpp"
#include "worker/target.hpp"

namespace inferometer {

/// A model's own tokenizer, which its target has, or else its tokenizer.json through Python's `tokenizers`.
class Tokenizer {
 public:
  Tokenizer(const Model& model, Target& target) : model_(&model), target_(&target) {}

  static bool is_in(const Model& model);

  /// Fills in the tokens of the prompts that are text. It throws if there are any, and no way to do so.
  void tokenize(std::span<Prompt> prompts) const;
  /// The text of each list of tokens. All are empty if there is no way to tell.
  std::vector<std::string> texts_of(std::span<const std::vector<std::int64_t>> token_lists) const;

 private:
  const Model* model_;
  Target* target_;
};

}  // namespace inferometer
