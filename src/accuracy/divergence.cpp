#include "accuracy/divergence.hpp"

#include <algorithm>
#include <cmath>

namespace inferometer {

std::vector<double> log_probabilities(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  const double offset = largest + std::log(sum);
  std::vector<double> logarithms(logits.size());
  std::ranges::transform(logits, logarithms.begin(), [&](float logit) { return logit - offset; });
  return logarithms;
}

void Divergence::add(std::span<const double> baseline, std::span<const double> subject) {
  double kl = 0;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    // A token that the baseline rules out adds nothing, whatever the subject makes of it.
    if (const double p = std::exp(baseline[i]); p != 0) kl += p * (baseline[i] - subject[i]);
  }
  kl_ += kl < 0 ? 0 : kl;  // rounding can leave a trace below zero
  const auto top = std::ranges::max_element(baseline) - baseline.begin();
  surprise_ -= subject[top];
  same_top_.correct += std::ranges::max_element(subject) - subject.begin() == top && !std::isnan(kl) ? 1 : 0;
  ++same_top_.total;
}

double Divergence::perplexity() const { return std::exp(surprise_ / static_cast<double>(same_top_.total)); }

}  // namespace inferometer
