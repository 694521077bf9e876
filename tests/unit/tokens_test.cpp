#include <algorithm>
#include <cmath>
#include <random>

#include <doctest/doctest.h>

#include "accuracy/divergence.hpp"
#include "core/top_token.hpp"

namespace inferometer {

TEST_CASE("the top token is the first of the largest logits") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (std::size_t size = 1; size < 300; ++size) {
    std::vector<float> logits(size);
    for (float& logit : logits) logit = static_cast<float>(random() % 200) - 300;
    CHECK(top_token(logits) == std::ranges::max_element(logits) - logits.begin());
  }
  CHECK(top_token(std::vector<float>{-INFINITY, 1, NAN}) == no_token);
  std::vector<float> long_row(200, 0);
  long_row[100] = NAN;
  CHECK(top_token(long_row) == no_token);
}

TEST_CASE("the divergence of two known distributions") {
  // The baseline's is (3/4, 1/4, 0), and the subject's (1/4, 1/2, 1/4).
  const auto baseline = log_probabilities(std::vector<float>{1000 + std::log(3.0F), 1000, -INFINITY});
  const auto subject = log_probabilities(std::vector<float>{0, std::log(2.0F), 0});
  Divergence divergence;
  divergence.add(baseline, subject);
  divergence.add(baseline, baseline);
  CHECK(divergence.mean_kl() == doctest::Approx((0.75 * std::log(3) - 0.25 * std::log(2)) / 2).epsilon(1e-4));
  CHECK(divergence.perplexity() == doctest::Approx(std::sqrt(4 / 0.75)).epsilon(1e-4));
  CHECK(divergence.same_top().correct == 1);

  Divergence reversed;
  reversed.add(subject, baseline);
  CHECK(std::isinf(reversed.mean_kl()));
  reversed.add(subject, log_probabilities(std::vector<float>{0, NAN, 0}));
  CHECK(std::isnan(reversed.mean_kl()));
}

}  // namespace inferometer
