#pragma once

#include <span>
#include <vector>

#include "inferometer/records/check.hpp"

namespace inferometer {

/// The natural logarithms of the softmax. All are NaN if a logit is NaN, or if none is finite.
std::vector<double> log_probabilities(std::span<const float> logits);

/// How far a model's next-token distributions are from a baseline's. It keeps only sums.
class Divergence {
 public:
  /// Both are `log_probabilities` of one position, and of one size.
  void add(std::span<const double> baseline, std::span<const double> subject);

  /// The mean of Σ p (ln p − ln q) in nats, where p is the baseline's.
  double mean_kl() const { return kl_ / static_cast<double>(same_top_.total); }
  /// Of the baseline's top tokens.
  double perplexity() const;
  const Score& same_top() const { return same_top_; }

 private:
  double kl_ = 0;
  double surprise_ = 0;
  Score same_top_;
};

}  // namespace inferometer
