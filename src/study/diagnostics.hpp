#pragma once

#include "study/resolved_subject.hpp"

// Each function examines a target after its timed runs. It runs the model again only to confirm a suspicion.

namespace inferometer {

std::optional<Notice> find_nans(std::span<const OutputFacts> outputs);
/// The same for a target that has just generated.
std::optional<Notice> find_nan_logits(Target& target);

/// `before` and `after` are from around `runs` timed runs.
std::optional<Notice> find_memory_growth(Target& target, const Health& before, const Health& after, std::uint64_t runs,
                                         Timed timed);

std::optional<Notice> find_slow_denormals(Target& target, const Health& after, const SubjectRecord& subject);

}  // namespace inferometer
