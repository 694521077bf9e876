#pragma once

#include "views/view.hpp"

namespace inferometer {

/// The figures of a language model's requests.
void add_generation(View& view, const GenerationRecord& generation);
/// The prompt and what followed it, where a tokenizer gave them as text.
void add_generated_text(View& view, const GenerationRecord& generation, unsigned media);

/// For the entries that generate: a table of their phases, and curves if their prompts differ in length.
void add_generations(View& view, std::span<const CompareEntry> entries);

}  // namespace inferometer
