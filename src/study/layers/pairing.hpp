#pragma once

#include "accuracy/reference.hpp"
#include "models/layers/layer.hpp"

namespace inferometer {

/// A layer of the baseline, and the subject's that should hold the same values.
struct LayerPair {
  /// The later ones rest on less.
  enum class Evidence { name, value, order };

  std::size_t baseline = 0;
  std::size_t subject = 0;
  Evidence evidence = Evidence::name;
};

using PairSide = std::size_t LayerPair::*;

/// For each pair, the nearest pairs that its layer on this side is computed from, by their positions and in order.
std::vector<std::vector<std::size_t>> paired_sources(std::span<const Layer> layers, std::span<const LayerPair> pairs,
                                                     PairSide side);

/// A pair by name, whose values may overrule it.
struct DoubtedPair {
  LayerPair pair;
  bool is_miswired = false;  ///< Its two layers have other sources, as when an exporter's counters have shifted.
};

/// A tensor's shape, and a sample of its values, as it is and with its channels moved last.
class Sketch {
 public:
  struct View {
    Shape shape;  ///< Without the axes of size 1.
    std::vector<float> values;
  };

  explicit Sketch(const Reference& layer);

  /// The second is there only for three axes or more. Views of one shape sample the same places.
  const std::vector<View>& views() const { return views_; }

 private:
  std::vector<View> views_;
};

/// By layer, for those that are still to be paired.
using Sketches = std::map<std::size_t, Sketch>;

/// Exporters number the tensors that have no name, so between two files of `one_format` a number is not enough.
std::vector<LayerPair> pair_by_name(std::span<const Layer> baseline, std::span<const Layer> subject, bool one_format);

struct SketchedLayers {
  std::span<const Layer> layers;
  const Sketches& sketches;
};

/// The new pairs, beside those that are `settled`: first of the layers whose values are most alike. One that is like
/// none then takes the likeliest of the layers that follow the partners of its sources. A `doubted` pair stands unless
/// one of its layers is far more like another, or, if it is miswired, at all more.
std::vector<LayerPair> pair_by_value(SketchedLayers baseline, SketchedLayers subject,
                                     std::span<const LayerPair> settled, std::span<const DoubtedPair> doubted);

}  // namespace inferometer
