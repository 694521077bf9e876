#include "study/layers/error_trail.hpp"

#include <algorithm>

namespace inferometer {
namespace {

// One layer's relative error can mislead. It leaps where values cancel, as in a mean, and dips where huge ones are
// added, as in a mask. So each layer is set against a few on either side of it.
constexpr std::size_t steps_ahead = 2;
constexpr std::size_t steps_back = 3;

constexpr double vanishing_factor = 100;
constexpr double outlier_factor = 4;
/// An error whose norm is below this share of the values' is float rounding, even if a few elements are out.
constexpr double rounding_error = 1e-4;
/// It stands in for an infinite error, which could not rise any further.
constexpr double greatest_error = 1e9;

}  // namespace

ErrorTrail::ErrorTrail(std::span<const Layer> baseline, std::span<const LayerPair> pairs,
                       std::vector<LayerError> errors)
    : errors_(std::move(errors)), sources_(pairs.size()), readers_(pairs.size()) {
  std::vector<std::vector<std::size_t>> nearest(baseline.size());
  for (std::size_t layer = 0, pair = 0; pair < pairs.size(); ++layer) {
    std::set<std::size_t> before;
    for (const std::size_t source : baseline[layer].sources)
      before.insert(nearest[source].begin(), nearest[source].end());
    nearest[layer].assign(before.begin(), before.end());
    if (pairs[pair].baseline != layer) continue;
    for (const std::size_t source : before) readers_[source].push_back(pair);
    sources_[pair] = std::exchange(nearest[layer], {pair});
    ++pair;
  }
}

std::set<std::size_t> ErrorTrail::reach(const Edges& edges, std::size_t start, std::size_t steps) {
  std::set<std::size_t> found{start};
  for (std::vector<std::size_t> edge{start}; steps > 0 && !edge.empty(); --steps) {
    for (const std::size_t each : std::exchange(edge, {})) {
      for (const std::size_t next : edges[each]) {
        if (found.insert(next).second) edge.push_back(next);
      }
    }
  }
  return found;
}

std::optional<double> ErrorTrail::later_error(std::size_t pair) const {
  std::optional<double> largest;
  for (const std::size_t later : reach(readers_, pair, steps_ahead)) {
    if (later != pair) largest = std::max(largest.value_or(0), errors_[later].relative);
  }
  return largest;
}

double ErrorTrail::lasting_error(std::size_t pair) const {
  return std::min({errors_[pair].relative, later_error(pair).value_or(greatest_error), greatest_error});
}

bool ErrorTrail::vanishes(std::size_t pair) const {
  const LayerError& own = errors_[pair];
  const auto later = later_error(pair);
  if (own.passed || !later || *later > rounding_error) return false;
  return own.relative < rounding_error || *later * vanishing_factor < own.relative;
}

bool ErrorTrail::is_outlier(std::size_t pair) const {
  const auto later = later_error(pair);
  return !errors_[pair].passed && later && *later * outlier_factor < errors_[pair].relative;
}

std::optional<std::size_t> ErrorTrail::first_divergent() const {
  for (std::size_t pair = 0; pair < errors_.size(); ++pair) {
    if (diverges(pair)) return pair;
  }
  return std::nullopt;
}

std::optional<std::size_t> ErrorTrail::largest_jump() const {
  std::optional<std::size_t> found;
  double largest = -HUGE_VAL;
  for (std::size_t pair = 0; pair < errors_.size(); ++pair) {
    if (!diverges(pair)) continue;
    double before = 0;
    for (const std::size_t earlier : reach(sources_, pair, steps_back)) {
      if (earlier != pair) before = std::max(before, lasting_error(earlier));
    }
    if (lasting_error(pair) - before <= largest) continue;
    largest = lasting_error(pair) - before;
    found = pair;
  }
  return found;
}

}  // namespace inferometer
