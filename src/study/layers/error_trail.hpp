#pragma once

#include "study/layers/pair_probe.hpp"

namespace inferometer {

/// How the error runs along the baseline's graph, in which only the paired layers count. Positions are the pairs'.
class ErrorTrail {
 public:
  /// The pairs are in the baseline's order, with an error for each.
  ErrorTrail(std::span<const Layer> baseline, std::span<const LayerPair> pairs, std::vector<LayerError> errors);

  const LayerError& error(std::size_t pair) const { return errors_[pair]; }
  const std::vector<std::size_t>& sources(std::size_t pair) const { return sources_[pair]; }
  /// With the pair itself.
  std::set<std::size_t> ancestors(std::size_t pair) const { return reach(sources_, pair, SIZE_MAX); }

  /// Whether it is out of tolerance, and yet the layers after it show nothing of that. It is then rounding, or a value
  /// that a converter has moved into the next operator.
  bool vanishes(std::size_t pair) const;
  /// Whether the next layers are so much closer that the two cannot be the same tensor.
  bool is_outlier(std::size_t pair) const;
  std::optional<std::size_t> first_divergent() const;
  /// Where the error rises most, for good. Nothing if no layer diverges.
  std::optional<std::size_t> largest_jump() const;

 private:
  using Edges = std::vector<std::vector<std::size_t>>;

  static std::set<std::size_t> reach(const Edges& edges, std::size_t start, std::size_t steps);
  /// The largest error of the layers just after it; nothing for a last layer.
  std::optional<double> later_error(std::size_t pair) const;
  double lasting_error(std::size_t pair) const;
  bool diverges(std::size_t pair) const { return !errors_[pair].passed && !vanishes(pair); }

  std::vector<LayerError> errors_;
  Edges sources_;
  Edges readers_;
};

}  // namespace inferometer
