#include "study/layers/error_trail.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {
namespace {

// One layer's relative error can mislead. It leaps where values cancel, as in a mean, and dips where huge ones are
// added, as in a mask. So each layer is set against a few on either side of it.
constexpr std::size_t steps_ahead = 2;
constexpr std::size_t steps_back = 3;

/// A sound layer often magnifies the error that it is given by this much, which is no jump of its own.
constexpr double usual_gain = 1.5;

constexpr double vanishing_factor = 100;
constexpr double outlier_factor = 4;
/// An error whose norm is below this share of the values' is float rounding, even if a few elements are out.
constexpr double rounding_error = 1e-4;
/// Two right kernels for one quantised layer stay within this factor of the rounding that goes into and out of it.
constexpr double rounding_factor = 2;
constexpr double least_gross_error = 0.1;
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
    is_softmax_.push_back(mentions(baseline[layer].op, {"softmax"}));
    ++pair;
  }
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    if (readers_[pair].empty()) last_error_ = std::max(last_error_, errors_[pair].relative);
    follows_divergence_.push_back(std::ranges::any_of(
        sources_[pair], [&](std::size_t source) { return follows_divergence_[source] || diverges(source); }));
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

std::optional<double> ErrorTrail::later_error(std::size_t pair, std::size_t steps) const {
  std::optional<double> largest;
  for (const std::size_t later : reach(readers_, pair, steps)) {
    if (later != pair) largest = std::max(largest.value_or(0), errors_[later].relative);
  }
  return largest;
}

double ErrorTrail::lasting_error(std::size_t pair) const {
  return std::min({errors_[pair].relative, later_error(pair, steps_ahead).value_or(greatest_error), greatest_error});
}

std::optional<Excuse> ErrorTrail::excuse(std::size_t pair) const {
  if (errors_[pair].passed) return std::nullopt;
  if (vanishes(pair)) return Excuse::vanishes;
  return is_built_up_rounding(pair) ? std::optional(Excuse::rounding) : std::nullopt;
}

bool ErrorTrail::vanishes(std::size_t pair) const {
  const double own = errors_[pair].relative;
  const auto next = later_error(pair, 1);
  const auto passes = [&](std::size_t reader) { return errors_[reader].passed; };
  if (!next || *next > rounding_error || !std::ranges::all_of(readers_[pair], passes)) return false;
  return own < rounding_error || *next * vanishing_factor < own;
}

/// One step is what a quantised layer may be out by on equal inputs. But its inputs are rounded too, and may be apart.
bool ErrorTrail::is_built_up_rounding(std::size_t pair) const {
  const LayerError& own = errors_[pair];
  if (own.rounding == 0 || follows_divergence_[pair]) return false;
  double inherited = 0;
  for (const std::size_t source : sources_[pair]) {
    inherited = std::max(inherited, std::hypot(errors_[source].relative, errors_[source].rounding));
  }
  return own.relative <= rounding_factor * std::hypot(inherited, own.rounding) || only_magnifies(pair);
}

/// A softmax turns the absolute error of its input into a relative one of up to twice that size.
bool ErrorTrail::only_magnifies(std::size_t pair) const {
  return is_softmax_[pair] && std::ranges::any_of(sources_[pair], [&](std::size_t source) {
           return errors_[pair].relative <= 2 * errors_[source].max_abs;
         });
}

bool ErrorTrail::would_diverge(std::size_t pair, const LayerError& other) const {
  if (other.passed || other.rounding == 0 || diverges(pair)) return !other.passed;
  return other.relative > rounding_factor * std::hypot(errors_[pair].relative, other.rounding) && !only_magnifies(pair);
}

bool ErrorTrail::is_outlier(std::size_t pair) const {
  const auto next = later_error(pair, 1);
  return !errors_[pair].passed && next && *next * outlier_factor < errors_[pair].relative;
}

bool ErrorTrail::casts_doubt_on_pair(std::size_t pair) const {
  const double own = errors_[pair].relative;
  return own > least_gross_error && (is_outlier(pair) || last_error_ * outlier_factor < own);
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
    if (!diverges(pair) || only_magnifies(pair)) continue;
    double before = 0;
    for (const std::size_t earlier : reach(sources_, pair, steps_back)) {
      if (earlier != pair) before = std::max(before, lasting_error(earlier));
    }
    const double jump = lasting_error(pair) - usual_gain * before;
    if (jump <= largest) continue;
    largest = jump;
    found = pair;
  }
  return found;
}

}  // namespace inferometer
