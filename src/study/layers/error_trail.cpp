#include "study/layers/error_trail.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {
namespace {

// One layer's relative error can mislead. It leaps where values cancel, as in a mean, and dips where huge ones are
// added, as in a mask. So each layer is set against a few on either side of it.
constexpr std::size_t steps_ahead = 3;
constexpr std::size_t steps_back = 3;

/// A sound layer often magnifies the error that it is given by this much, which is no jump of its own.
constexpr double usual_gain = 1.5;
/// The relative error of so few values, such as one score in one case, is far larger whenever they are near zero.
constexpr std::uint64_t few_values = 8;
constexpr double gain_of_few_values = 10;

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
                       std::vector<LayerError> errors, const Criteria& criteria)
    : errors_(std::move(errors)),
      sources_(paired_sources(baseline, pairs, &LayerPair::baseline)),
      readers_(pairs.size()) {
  follow_outputs(baseline, pairs, criteria);
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    for (const std::size_t source : sources_[pair]) {
      if (!is_ignored_[pair] || is_ignored_[source]) readers_[source].push_back(pair);
    }
    const std::string& op = baseline[pairs[pair].baseline].op;
    is_softmax_.push_back(mentions(op, {"softmax"}) && !mentions(op, {"log"}));
  }
  find_vanishing();
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    if (is_last_[pair]) last_error_ = std::max(last_error_, errors_[pair].relative);
    follows_divergence_.push_back(std::ranges::any_of(
        sources_[pair], [&](std::size_t source) { return follows_divergence_[source] || diverges(source); }));
  }
}

void ErrorTrail::follow_outputs(std::span<const Layer> baseline, std::span<const LayerPair> pairs,
                                const Criteria& criteria) {
  // With all outputs ignored, the layers are all that the user asks about.
  const auto counts = [&](const std::string& output) { return criteria.ignores_all || !criteria.ignores(output); };
  std::vector<bool> is_paired(baseline.size());
  for (const LayerPair& pair : pairs) is_paired[pair.baseline] = true;
  std::vector<bool> is_read(baseline.size());
  std::vector<bool> matters(baseline.size());
  std::vector<bool> is_last(baseline.size());
  for (std::size_t i = baseline.size(); i-- > 0;) {
    const Layer& layer = baseline[i];
    if (std::ranges::any_of(layer.outputs, counts) || (layer.outputs.empty() && !is_read[i]))
      matters[i] = is_last[i] = true;
    for (const std::size_t source : layer.sources) {
      is_read[source] = true;
      if (matters[i]) matters[source] = true;
      if (is_last[i] && !is_paired[i]) is_last[source] = true;
    }
  }
  for (const LayerPair& pair : pairs) {
    is_ignored_.push_back(!matters[pair.baseline]);
    is_last_.push_back(is_last[pair.baseline]);
  }
}

/// A difference may pass through several layers before it is gone. A mask's also reaches layers that another fault has
/// spoilt, which say nothing against it if it is seen to go elsewhere, and most of their error goes too.
void ErrorTrail::find_vanishing() {
  std::vector<bool> goes_somewhere(errors_.size());
  vanishes_.resize(errors_.size());
  for (std::size_t pair = errors_.size(); pair-- > 0;) {
    goes_somewhere[pair] = !errors_[pair].passed && std::ranges::any_of(readers_[pair], [&](std::size_t reader) {
      return heals(reader, pair) || goes_somewhere[reader];
    });
  }
  const auto is_other_fault = [&](std::size_t pair) { return !errors_[pair].passed && !goes_somewhere[pair]; };
  const auto is_otherwise_spoilt = [&](std::size_t pair) {
    return std::ranges::any_of(sources_[pair], is_other_fault) &&
           lasting_error(pair) * outlier_factor < errors_[pair].pooled;
  };
  for (std::size_t pair = errors_.size(); pair-- > 0;) {
    vanishes_[pair] =
        goes_somewhere[pair] && !is_last_[pair] && std::ranges::all_of(readers_[pair], [&](std::size_t reader) {
          return heals(reader, pair) || vanishes_[reader] || is_otherwise_spoilt(reader);
        });
  }
}

bool ErrorTrail::heals(std::size_t reader, std::size_t source) const {
  const double own = errors_[source].relative;
  const double next = errors_[reader].relative;
  return errors_[reader].passed && next <= rounding_error && (own < rounding_error || next * vanishing_factor < own);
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

std::optional<double> ErrorTrail::next_error(std::size_t pair) const {
  std::optional<double> largest;
  for (const std::size_t reader : readers_[pair]) largest = std::max(largest.value_or(0), errors_[reader].relative);
  return largest;
}

/// The error lasts as far as it shows in one of every two steps after the layer.
double ErrorTrail::lasting_error(std::size_t pair) const {
  double lasting = std::min(errors_[pair].pooled, greatest_error);
  double previous = 0;
  std::set<std::size_t> front{pair};
  for (std::size_t step = 1; step <= steps_ahead; ++step) {
    double largest = 0;
    for (const std::size_t each : std::exchange(front, {})) {
      front.insert(readers_[each].begin(), readers_[each].end());
      if (is_last_[each] || readers_[each].empty()) front.insert(each);
    }
    for (const std::size_t each : front) largest = std::max(largest, errors_[each].pooled);
    if (step > 1) lasting = std::min(lasting, std::max(previous, largest));
    previous = largest;
  }
  return lasting;
}

std::optional<Excuse> ErrorTrail::excuse(std::size_t pair) const {
  if (errors_[pair].passed) return std::nullopt;
  if (is_ignored_[pair]) return Excuse::ignored;
  if (vanishes_[pair]) return Excuse::vanishes;
  return is_built_up_rounding(pair) ? std::optional(Excuse::rounding) : std::nullopt;
}

/// One step is what a quantised layer may be out by on equal inputs. But its inputs are rounded too, and may be apart.
bool ErrorTrail::is_built_up_rounding(std::size_t pair) const {
  const LayerError& own = errors_[pair];
  if (own.rounding == 0 || own.errs_by_itself || follows_divergence_[pair]) return false;
  double inherited = 0;
  for (const std::size_t source : sources_[pair]) {
    inherited = std::max(inherited, std::hypot(errors_[source].relative, errors_[source].rounding));
  }
  return own.relative <= rounding_factor * std::hypot(inherited, own.rounding) || only_magnifies(pair);
}

/// A softmax turns the absolute error of its input into a relative one of up to twice that size.
bool ErrorTrail::only_magnifies(std::size_t pair) const {
  return is_softmax_[pair] && !errors_[pair].errs_by_itself &&
         std::ranges::any_of(sources_[pair],
                             [&](std::size_t source) { return errors_[pair].relative <= 2 * errors_[source].max_abs; });
}

bool ErrorTrail::would_diverge(std::size_t pair, const LayerError& other) const {
  if (other.passed || other.rounding == 0 || diverges(pair)) return !other.passed;
  return other.relative > rounding_factor * std::hypot(errors_[pair].relative, other.rounding) && !only_magnifies(pair);
}

bool ErrorTrail::is_outlier(std::size_t pair) const {
  const auto next = next_error(pair);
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
    const double gain = errors_[pair].values < few_values && is_last_[pair] ? gain_of_few_values : usual_gain;
    const double jump = lasting_error(pair) - gain * before;
    if (jump <= largest) continue;
    largest = jump;
    found = pair;
  }
  return found;
}

}  // namespace inferometer
