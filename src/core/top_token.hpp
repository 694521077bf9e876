#pragma once

#include <cstdint>
#include <span>

namespace inferometer {

/// The position of the first of the largest logits. It is timed with each token, so it takes them a block at a time.
std::int64_t top_token(std::span<const float> logits);

}  // namespace inferometer
