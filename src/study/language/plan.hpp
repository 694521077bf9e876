#pragma once

#include "study/language/tokenizer.hpp"
#include "study/resolved_subject.hpp"

namespace inferometer {

/// The most tokens that all of some subjects can hold.
struct TokenRoom {
  struct Limit {
    std::int64_t tokens = 0;  ///< 0 if none is known.
    std::string subject;      ///< The one that sets it.
  };
  Limit decoder;
  Limit encoder;

  /// The subject must generate.
  void fit(const ResolvedSubject& subject);
};

/// Reads the prompts, and settles the lengths so that they fit. The subject must have been started.
GenerationPlan plan_generation(const ResolvedSubject& subject, const DataSettings& data, const Tokenizer& tokenizer,
                               const TokenRoom& room);

/// Refuses the options of generation for a subject that does not generate.
void refuse_generation_options(const ResolvedSubject& subject, const DataSettings& data);

}  // namespace inferometer
