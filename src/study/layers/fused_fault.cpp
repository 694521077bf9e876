#include "study/layers/fused_fault.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

namespace inferometer {
namespace {

/// Each trial loads both models again. Fused attention has about twenty operators.
constexpr std::size_t most_trials_for_group = 48;
constexpr double healing_factor = 4;

std::optional<FusedFault> bisect(PairProbe& probe, std::span<const LayerPair> pairs, const ErrorTrail& trail) {
  std::optional<FusedFault> fault;
  std::vector<std::size_t> suspects(pairs.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  std::erase_if(suspects,
                [&](std::size_t pair) { return trail.is_ignored(pair) || trail.excuse(pair) == Excuse::vanishes; });
  while (!suspects.empty()) {
    const std::size_t tried = suspects[suspects.size() / 2];
    const LayerError error = probe.measure(pairs.subspan(tried, 1)).errors[0];
    // A layer inside the faulty kernel passes once it is exposed, and what comes before it is sound too.
    const std::set<std::size_t> before = trail.ancestors(tried);
    const bool differs = trail.would_diverge(tried, error);
    std::erase_if(suspects, [&](std::size_t pair) { return pair == tried || before.contains(pair) != differs; });
    if (differs) fault = {tried, error};
  }
  return fault;
}

}  // namespace

std::optional<FusedFault> find_fused_fault(PairProbe& probe, std::span<const LayerPair> pairs,
                                           const ErrorTrail& trail) {
  auto fault = bisect(probe, pairs, trail);
  if (!fault) return fault;
  std::set<std::size_t> tried;
  for (std::deque<std::size_t> pending{fault->last}; !pending.empty(); pending.pop_front()) {
    for (const std::size_t source : trail.sources(pending.front())) {
      if (tried.size() == most_trials_for_group || !tried.insert(source).second) continue;
      const LayerError error = probe.measure(std::array{pairs[source], pairs[fault->last]}).errors[1];
      if (!error.passed && error.relative * healing_factor >= fault->error.relative) continue;
      fault->inside.insert(source);
      pending.push_back(source);
    }
  }
  return fault;
}

}  // namespace inferometer
