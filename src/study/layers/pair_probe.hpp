#pragma once

#include "accuracy/tolerance.hpp"
#include "study/compare/group.hpp"
#include "study/layers/layer_reader.hpp"
#include "study/layers/orientation.hpp"
#include "study/layers/pairing.hpp"

namespace inferometer {

/// How far the two layers of a pair are apart, in the worst case for each figure.
struct LayerError {
  bool was_compared = false;  ///< If not, one was never shown, or their shapes show that they are unrelated.
  bool passed = true;
  double cosine = 1;
  double max_abs = 0;
  double relative = 0;  ///< The error's norm over the baseline's. It is infinite for another shape, or NaN on one side.
  /// The same over the real tokens of all cases together, so that neither padding nor a case near zero rules it.
  double pooled = 0;
  std::uint64_t values = 0;     ///< In all cases.
  bool errs_by_itself = false;  ///< It is a softmax that does not follow from its own operand.
  double rounding = 0;          ///< The relative error of rounding once to its steps, if both sides are quantised.
  Turned turned = Turned::neither;
};

/// What exposing layers did to the difference between the two models' own outputs.
enum class Disturbance { none, hid_it, made_one };

struct PairReading {
  std::vector<LayerError> errors;  ///< One for each pair that was asked for.
  Disturbance disturbance = Disturbance::none;
};

/// Measures pairs of layers on all of a group's cases.
class PairProbe {
 public:
  PairProbe(LayerReader& baseline, LayerReader& subject, Group& group)
      : baseline_(baseline), subject_(subject), group_(group) {}

  /// Exposes just these pairs, all at once. The `earlier` ones were exposed in other batches.
  PairReading measure(std::span<const LayerPair> pairs, std::span<const LayerPair> earlier = {});
  struct Softmax {
    LayerPair operand;
    LayerPair result;
    Turned turned = Turned::neither;
  };
  /// Says for each whether it errs by itself in any case.
  std::vector<bool> check(std::span<const Softmax> softmaxes);
  /// The share of the two sides' room that the pair takes.
  double load_of(const LayerPair& pair) const;

 private:
  struct Tally {
    LayerError error;
    double squared_errors = 0;
    double squared_values = 0;
    Extent extent;                           ///< Of the baseline's values in all cases so far.
    std::vector<std::size_t> doubted_cases;  ///< They failed, but larger values in other cases would excuse them.

    void pool(const OutputCheck& check);
  };

  void expose(std::span<const LayerPair> pairs, std::span<const LayerPair> earlier);
  /// With `overall`, it only judges the case again.
  void add_case(const LayerPair& pair, std::size_t case_index, Tally& tally, bool overall);
  Disturbance find_disturbance(const CheckSummary& exposed) const;

  LayerReader& baseline_;
  LayerReader& subject_;
  Group& group_;
};

}  // namespace inferometer
