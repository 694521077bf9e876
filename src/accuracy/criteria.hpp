#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "accuracy/reference.hpp"
#include "core/option.hpp"
#include "inferometer/records/check.hpp"

namespace inferometer {

enum class Metric {
  max_abs_error,
  cosine,
  mean_bias,
  top1,
  top1_agreement,
  kl,           ///< Of next-token distributions, which only `compare` has.
  mean_cosine,  ///< Over a case's outputs, as MindSpore's tool judges. --require does not offer it.
};

struct Requirement {
  Metric metric = Metric::cosine;
  double bound = 0;
  bool strict = false;
  std::string text;

  bool higher_is_better() const {
    return metric != Metric::max_abs_error && metric != Metric::mean_bias && metric != Metric::kl;
  }
  bool is_about_classes() const { return metric == Metric::top1 || metric == Metric::top1_agreement; }
  /// Whether it takes the place of the test of each element against this reference.
  bool speaks_of(const Reference& reference, bool is_scored) const;
  /// False for NaN.
  bool holds_for(double value) const;
};

/// Those that --require offers, in the order of `Metric`.
const std::vector<std::string>& metric_names();

/// The text starts with the metric's name, as in "cosine>=0.999" or "top1>=99%".
Requirement parse_requirement(Metric metric, std::string_view text);

/// When outputs count as right.
struct Criteria {
  std::optional<double> rtol;
  std::optional<double> atol;
  std::vector<Requirement> requirements;
  std::string scores;  ///< The output that holds the classes; empty if only one can.
  std::vector<std::string> ignored;
  bool ignores_all = false;

  bool is_default() const { return !rtol && !atol && requirements.empty(); }
  bool ignores(std::string_view output) const;

  void options(auto& row) {
    constexpr OptionGroup checking = OptionGroup::checking;
    row({checking, "rtol", "X", "Relative tolerance; the default depends on the type"}, rtol, parse_non_negative);
    row({checking, "atol", "X", "Absolute tolerance; the default depends on the type"}, atol, parse_non_negative);
    row({checking, "scores", "NAME", "The output that holds the classes, where several could"}, scores);
    row({checking, "ignore-output", "NAME|all", "Leave this output out of the verdict"}, ignored);
    ignores_all = std::erase(ignored, "all") != 0;
  }
};

/// Turns the positions in `scores` and `ignored` into names. A usage error for a name that is not among the outputs.
/// An ignored output may also go by what another subject calls it, in `aliases`.
Criteria with_output_names(Criteria criteria, std::span<const TensorInfo> outputs,
                           std::span<const TensorInfo> aliases = {});

/// Language models agree up to this mean KL divergence, in nats. A cache in f16 stays far below it, and 8-bit weights
/// do not.
inline constexpr double usual_most_kl = 1e-4;

/// Rounding alone never turns an output this far away from the expected one.
inline constexpr double least_related_cosine = 0.9;

}  // namespace inferometer
