#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace inferometer {

/// Stands for the choice from logits that hold a NaN.
constexpr std::int64_t no_token = -1;

/// The position of the first of the largest logits. It is timed with each token, so it takes them a block at a time.
std::int64_t top_token(std::span<const float> logits);

inline bool lacks_a_token(std::span<const std::int64_t> tokens) { return std::ranges::count(tokens, no_token) != 0; }

}  // namespace inferometer
