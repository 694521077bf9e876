#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

// Stratified sampling of cases, so that one slow case among thousands counts even if only hundreds are timed.

namespace inferometer {

/// The time of one run, by subject and then by case. The baseline comes first.
using CaseTimes = std::vector<std::vector<double>>;

/// A stratum for each case. Stratum 0 holds the ordinary cases. The others hold those that cost one subject clearly
/// more or less than its usual ratio to the baseline explains, sorted by the subject, the direction and the amount.
std::vector<std::size_t> find_strata(const CaseTimes& times, double margin);

/// The relative standard error that comes from timing only the cases marked in `timed`, as far as the times show it.
double sampling_error(std::span<const double> subject, std::span<const double> baseline,
                      std::span<const std::size_t> strata, const std::vector<bool>& timed);

struct Draw {
  std::size_t index = 0;
  double weight = 1;   ///< The share of all cases that it stands for in its sample.
  bool extra = false;  ///< It was added because the sample had no case of its stratum.
};

class CaseSampler {
 public:
  CaseSampler(std::vector<std::size_t> strata, std::uint64_t seed);

  /// The next `count` cases of a shuffled order, which repeats none until all were drawn, and the extra ones.
  std::vector<Draw> draw(std::size_t count);
  const std::vector<std::size_t>& strata() const { return strata_; }
  /// For each case, whether it was ever drawn.
  const std::vector<bool>& drawn() const { return drawn_; }

 private:
  struct Deck {
    std::vector<std::size_t> cases;
    std::size_t left = 0;
  };

  std::size_t take(Deck& deck);

  std::vector<std::size_t> strata_;
  std::vector<bool> drawn_;
  Deck all_;
  std::vector<Deck> by_stratum_;
  std::mt19937_64 random_;
};

}  // namespace inferometer
