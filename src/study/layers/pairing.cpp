#include "study/layers/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/elements.hpp"
#include "core/shape.hpp"
#include "study/layers/orientation.hpp"

namespace inferometer {
namespace {

constexpr std::size_t sampled_values = 512;
/// Unrelated layers of one shape correlate far less, even after a Relu.
constexpr double least_correlation = 0.6;
/// A layer is set against this many of its shape on either side of its own place, which keeps the work linear.
constexpr std::ptrdiff_t reach_in_order = 128;
/// How many operators a converter may have fused into one, or split one into.
constexpr std::size_t most_unpaired_between = 16;
/// Values overrule a name only if they are this many times closer.
constexpr double weight_of_name = 4;
/// Distances below this are rounding, so the order decides among them.
constexpr double rounding_distance = 1e-4;

struct Likeness {
  double correlation = 0;
  double distance = HUGE_VAL;  ///< 0 for equal values, and about 1 for unrelated ones.
};

Likeness likeness_of(std::span<const float> one, std::span<const float> other) {
  double sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0, errors = 0, count = 0;
  for (std::size_t i = 0; i < one.size(); ++i) {
    const double a = one[i];
    const double b = other[i];
    if (!std::isfinite(a - b)) continue;
    sum_a += a;
    sum_b += b;
    squares_a += a * a;
    squares_b += b * b;
    products += a * b;
    errors += (a - b) * (a - b);
    ++count;
  }
  if (count == 0) return {.distance = 2};
  const double apart = errors == 0 ? 0 : std::sqrt(errors / std::max(squares_a, squares_b));
  const double spread = (squares_a - sum_a * sum_a / count) * (squares_b - sum_b * sum_b / count);
  // One value, or many equal ones, have no correlation.
  const double correlation = spread > 0 ? (products - sum_a * sum_b / count) / std::sqrt(spread) : apart < 0.01 ? 1 : 0;
  return {correlation, (apart + 1 - std::min(correlation, 1.0)) / 2};
}

/// In the best of the layouts in which they fit. The distance is infinite if there is none.
Likeness likeness_of(const Sketch& baseline, const Sketch& subject) {
  Likeness best;
  for (const Sketch::View& theirs : baseline.views()) {
    for (const Sketch::View& ours : subject.views()) {
      const bool both_turned = &theirs != baseline.views().data() && &ours != subject.views().data();
      if (both_turned || theirs.shape != ours.shape) continue;
      if (const Likeness each = likeness_of(theirs.values, ours.values); each.distance < best.distance) best = each;
    }
  }
  return best;
}

/// Either layout has the same sizes.
std::map<Shape, std::vector<std::size_t>> by_sizes(const Sketches& sketches) {
  std::map<Shape, std::vector<std::size_t>> groups;
  for (const auto& [layer, sketch] : sketches) {
    Shape sizes = sketch.views()[0].shape;
    std::ranges::sort(sizes);
    groups[sizes].push_back(layer);
  }
  return groups;
}

class Pairing {
 public:
  Pairing(std::span<const Layer> baseline, std::span<const Layer> subject, std::vector<LayerPair>& pairs)
      : baseline_(baseline), subject_(subject), pairs_(pairs), is_taken_(baseline.size()), partners_(subject.size()) {
    for (const LayerPair& pair : pairs) note(pair);
  }

  void add_if_free(const LayerPair& pair) {
    if (!is_taken_[pair.baseline] && !partners_[pair.subject]) note(pairs_.emplace_back(pair));
  }

  void add_most_alike(const Sketches& of_baseline, const Sketches& of_subject, std::span<const DoubtedPair> named) {
    std::vector<std::tuple<double, std::ptrdiff_t, std::size_t, std::size_t, LayerPair::Evidence>> offers;
    for (const auto& [pair, is_miswired] : named) {
      const auto& [theirs, ours, evidence] = pair;
      const bool has_both = of_baseline.contains(theirs) && of_subject.contains(ours);
      const double distance = has_both ? likeness_of(of_baseline.at(theirs), of_subject.at(ours)).distance : 0;
      offers.emplace_back(distance / (is_miswired ? 1 : weight_of_name), 0, theirs, ours, evidence);
    }
    const auto groups = by_sizes(of_baseline);
    for (const auto& [sizes, ours] : by_sizes(of_subject)) {
      if (!groups.contains(sizes)) continue;
      const std::vector<std::size_t>& theirs = groups.at(sizes);
      for (std::ptrdiff_t i = 0; i < std::ssize(ours); ++i) {
        const double place =
            (static_cast<double>(i) + 0.5) * static_cast<double>(theirs.size()) / static_cast<double>(ours.size());
        const auto middle = static_cast<std::ptrdiff_t>(place);
        const std::ptrdiff_t end = std::min(middle + reach_in_order, std::ssize(theirs));
        for (std::ptrdiff_t j = std::max<std::ptrdiff_t>(middle - reach_in_order, 0); j < end; ++j) {
          const Likeness likeness = likeness_of(of_baseline.at(theirs[j]), of_subject.at(ours[i]));
          if (likeness.correlation < least_correlation) continue;
          // Of several layers with the same values, the first has computed them and the others have moved them.
          offers.emplace_back(std::max(likeness.distance, rounding_distance), i + j, theirs[j], ours[i],
                              LayerPair::Evidence::value);
        }
      }
    }
    std::ranges::sort(offers);
    for (const auto& [distance, order, theirs, ours, evidence] : offers) add_if_free({theirs, ours, evidence});
  }

  void add_by_order(const Sketches& of_baseline, const Sketches& of_subject) {
    readers_.resize(baseline_.size() + 1);
    for (std::size_t i = 0; i < baseline_.size(); ++i) {
      for (const std::size_t source : baseline_[i].sources) readers_[source].push_back(i);
      if (baseline_[i].sources.empty()) readers_.back().push_back(i);
    }
    for (const auto& [ours, sketch] : of_subject) {
      if (partners_[ours]) continue;
      std::pair<double, std::size_t> best{HUGE_VAL, 0};
      for (const std::size_t theirs : free_followers(latest_partner_before(ours))) {
        if (of_baseline.contains(theirs))
          best = std::min(best, {likeness_of(of_baseline.at(theirs), sketch).distance, theirs});
      }
      if (best.first < HUGE_VAL) add_if_free({best.second, ours, LayerPair::Evidence::order});
    }
  }

 private:
  void note(const LayerPair& pair) {
    is_taken_[pair.baseline] = true;
    partners_[pair.subject] = pair.baseline;
  }

  /// A position in `readers_`, whose last stands for the model's inputs.
  std::size_t latest_partner_before(std::size_t ours) const {
    std::optional<std::size_t> latest;
    std::deque<std::size_t> pending{ours};
    for (std::size_t visits = 0; !pending.empty() && visits < most_unpaired_between; ++visits, pending.pop_front()) {
      for (const std::size_t source : subject_[pending.front()].sources) {
        latest = std::max(latest, partners_[source]);
        if (!partners_[source]) pending.push_back(source);
      }
    }
    return latest.value_or(baseline_.size());
  }

  std::vector<std::size_t> free_followers(std::size_t start) const {
    std::vector<std::size_t> found{start};
    for (std::size_t next = 0; next < found.size() && next < most_unpaired_between; ++next) {
      for (const std::size_t reader : readers_[found[next]]) {
        if (!is_taken_[reader]) found.push_back(reader);
      }
    }
    found.erase(found.begin());
    return found;
  }

  std::span<const Layer> baseline_;
  std::span<const Layer> subject_;
  std::vector<LayerPair>& pairs_;
  std::vector<bool> is_taken_;
  std::vector<std::optional<std::size_t>> partners_;  ///< By the subject's layer.
  std::vector<std::vector<std::size_t>> readers_;     ///< By the baseline's.
};

bool is_number(std::string_view name) { return name.find_first_not_of("0123456789") == std::string_view::npos; }

/// Whether each number that both have is of the same operator, on the same sources.
bool are_numbered_alike(std::span<const Layer> baseline, std::span<const Layer> subject) {
  const auto describe = [](std::span<const Layer> layers, const Layer& layer) {
    std::multiset<std::string_view> words{layer.op};
    for (const std::size_t source : layer.sources) words.insert(layers[source].name);
    return words;
  };
  std::map<std::string_view, const Layer*> numbered;
  for (const Layer& layer : baseline) {
    if (is_number(layer.name)) numbered[layer.name] = &layer;
  }
  return std::ranges::all_of(subject, [&](const Layer& layer) {
    // A quantiser keeps the names, though it drops some operators.
    return layer.quantization || !numbered.contains(layer.name) ||
           describe(baseline, *numbered[layer.name]) == describe(subject, layer);
  });
}

}  // namespace

Sketch::Sketch(const Reference& layer) {
  const Shape& shape = layer.tensor.shape();
  const std::size_t count = value_count(layer.tensor) == 0 ? 0 : layer.tensor.size();
  const auto add_view = [&](const Shape& seen, auto element_at) {
    View& view = views_.emplace_back(without_ones(seen));
    for (std::size_t i = 0; i < std::min(count, sampled_values); ++i) {
      // A stride that shares no factor with the sizes visits every channel and every position.
      constexpr std::uint64_t large_prime = 2654435761;
      double value = 0;
      read_real_values(layer.tensor, layer.quantization, element_at(i * large_prime % count), {&value, 1});
      view.values.push_back(static_cast<float>(value));
    }
  };
  add_view(shape, [](std::size_t element) { return element; });
  if (shape.size() < 3 || count == 0) return;
  const auto channels = static_cast<std::size_t>(shape[1]);
  const std::size_t area = count / channels / shape[0];
  add_view(with_channels_last(shape), [&](std::size_t element) {
    const std::size_t pixel = element / channels;
    return (pixel / area * channels + element % channels) * area + pixel % area;
  });
}

std::vector<std::vector<std::size_t>> paired_sources(std::span<const Layer> layers, std::span<const LayerPair> pairs,
                                                     PairSide side) {
  std::vector<std::optional<std::size_t>> pair_of(layers.size());
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) pair_of[pairs[pair].*side] = pair;
  std::vector<std::vector<std::size_t>> nearest(layers.size());
  std::vector<std::vector<std::size_t>> sources(pairs.size());
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    std::set<std::size_t> before;
    for (const std::size_t source : layers[layer].sources)
      before.insert(nearest[source].begin(), nearest[source].end());
    nearest[layer].assign(before.begin(), before.end());
    if (const auto pair = pair_of[layer]) sources[*pair] = std::exchange(nearest[layer], {*pair});
  }
  return sources;
}

std::vector<LayerPair> pair_by_name(std::span<const Layer> baseline, std::span<const Layer> subject, bool one_format) {
  std::vector<LayerPair> pairs;
  Pairing pairing(baseline, subject, pairs);
  const bool trusts_numbers = !one_format || are_numbered_alike(baseline, subject);
  // A layer's own name comes before any alias.
  for (const bool with_aliases : {false, true}) {
    const auto names = [&](const Layer& layer) {
      std::vector<std::string_view> all{layer.name};
      if (with_aliases) all.insert(all.end(), layer.aliases.begin(), layer.aliases.end());
      return all;
    };
    std::map<std::string_view, std::size_t> named;
    for (std::size_t i = 0; i < subject.size(); ++i) {
      for (const std::string_view name : names(subject[i])) named.emplace(name, i);
    }
    for (std::size_t i = 0; i < baseline.size(); ++i) {
      for (const std::string_view name : names(baseline[i])) {
        if (!named.contains(name)) continue;
        if (trusts_numbers || !is_number(name)) pairing.add_if_free({i, named.at(name)});
      }
    }
  }
  return pairs;
}

std::vector<LayerPair> pair_by_value(SketchedLayers baseline, SketchedLayers subject,
                                     std::span<const LayerPair> settled, std::span<const DoubtedPair> doubted) {
  std::vector<LayerPair> pairs(settled.begin(), settled.end());
  Pairing pairing(baseline.layers, subject.layers, pairs);
  pairing.add_most_alike(baseline.sketches, subject.sketches, doubted);
  pairing.add_by_order(baseline.sketches, subject.sketches);
  std::erase_if(pairs, [](const LayerPair& pair) { return pair.evidence == LayerPair::Evidence::name; });
  return pairs;
}

}  // namespace inferometer
