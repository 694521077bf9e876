#pragma once

#include "study/language/tokenizer.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// Reads the prompts, and settles the lengths so that they fit `context`, which is 0 if there is no known limit.
/// The subject must have been started.
GenerationPlan plan_generation(const ResolvedSubject& subject, const DataSettings& data, const Tokenizer& tokenizer,
                               std::int64_t context);

/// Refuses the options of generation for a subject that does not generate.
void refuse_generation_options(const ResolvedSubject& subject, const DataSettings& data);

}  // namespace inferometer
