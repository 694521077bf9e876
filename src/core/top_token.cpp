#include "core/top_token.hpp"

#include <cmath>
#include <limits>

namespace inferometer {

std::int64_t top_token(std::span<const float> logits) {
  constexpr std::size_t block = 64;
  float best = -std::numeric_limits<float>::infinity();
  std::size_t position = 0;
  for (std::size_t first = 0; first < logits.size(); first += block) {
    const float* values = logits.data() + first;
    const std::size_t count = std::min(block, logits.size() - first);
    if (count == block) {
      int beaten = 0;  // a count over a fixed length compiles to vector instructions
      for (std::size_t i = 0; i < block; ++i) beaten += values[i] <= best ? 1 : 0;
      if (beaten == static_cast<int>(block)) continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (std::isnan(values[i])) return no_token;
      if (values[i] > best) best = values[i], position = first + i;
    }
  }
  return static_cast<std::int64_t>(position);
}

}  // namespace inferometer
