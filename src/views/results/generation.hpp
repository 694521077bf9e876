#pragma once

#include "views/view.hpp"

namespace inferometer {

/// What comes before the first token: "6 to 9 tokens of prompt", or "the encoder".
std::string describe_prompts(const GenerationRecord& generation);

/// The figures of a language model's requests.
void add_generation(View& view, const GenerationRecord& generation);
/// The prompt and what followed it, where a tokenizer gave them as text.
void add_generated_text(View& view, const GenerationRecord& generation, unsigned media);

/// For the entries that generate: a table of their phases, and curves if their prompts differ in length.
void add_generations(View& view, std::span<const CompareEntry> entries);

}  // namespace inferometer
