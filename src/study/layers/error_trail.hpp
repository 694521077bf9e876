#pragma once

#include "study/layers/pair_probe.hpp"

namespace inferometer {

/// How the error runs along the baseline's graph, in which only the paired layers count. Positions are the pairs'.
class ErrorTrail {
 public:
  /// The pairs are in the baseline's order, with an error for each.
  ErrorTrail(std::span<const Layer> baseline, std::span<const LayerPair> pairs, std::vector<LayerError> errors,
             const Criteria& criteria);

  const LayerError& error(std::size_t pair) const { return errors_[pair]; }
  const std::vector<std::size_t>& sources(std::size_t pair) const { return sources_[pair]; }
  /// With the pair itself.
  std::set<std::size_t> ancestors(std::size_t pair) const { return reach(sources_, pair, SIZE_MAX); }

  bool is_ignored(std::size_t pair) const { return is_ignored_[pair]; }
  /// Why a layer that is out of tolerance is not where the models part, if there is a reason.
  std::optional<Excuse> excuse(std::size_t pair) const;
  /// Whether the next layers are so much closer that the two may not be the same tensor.
  bool is_outlier(std::size_t pair) const;
  /// Whether it is an outlier, or as far above the last layers, and too large for rounding.
  bool casts_doubt_on_pair(std::size_t pair) const;
  /// Whether another reading of the pair is out of tolerance, and beyond any rounding that this one shows.
  bool would_diverge(std::size_t pair, const LayerError& other) const;
  /// Whether it is a softmax whose error could all come from its operand's.
  bool only_magnifies(std::size_t pair) const;
  std::optional<std::size_t> first_divergent() const;
  /// Where the error rises most, for good. Nothing if no layer diverges.
  std::optional<std::size_t> largest_jump() const;

 private:
  using Edges = std::vector<std::vector<std::size_t>>;

  static std::set<std::size_t> reach(const Edges& edges, std::size_t start, std::size_t steps);
  void follow_outputs(std::span<const Layer> baseline, std::span<const LayerPair> pairs, const Criteria& criteria);
  void find_vanishing();
  /// The largest error of its readers; nothing for a last layer.
  std::optional<double> next_error(std::size_t pair) const;
  double lasting_error(std::size_t pair) const;
  bool heals(std::size_t reader, std::size_t source) const;
  bool is_built_up_rounding(std::size_t pair) const;
  bool diverges(std::size_t pair) const { return !errors_[pair].passed && !excuse(pair); }

  std::vector<LayerError> errors_;
  std::vector<bool> is_softmax_;
  std::vector<bool> is_ignored_;
  std::vector<bool> is_last_;  ///< It leads to an output that counts, with no paired layer between.
  std::vector<bool> vanishes_;
  std::vector<bool> follows_divergence_;
  double last_error_ = 0;
  Edges sources_;
  Edges readers_;
};

}  // namespace inferometer
