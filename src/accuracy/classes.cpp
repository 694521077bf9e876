#include "accuracy/classes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.hpp"
#include "core/elements.hpp"

namespace inferometer {
namespace {

/// Larger vectors are data of another kind, and sorting them would cost memory.
constexpr std::size_t most_classes = 1 << 20;

bool holds_scores(const Tensor& tensor) {
  const DTypeTraits& type = traits(tensor.dtype());
  return (type.is_integer() || type.kind == DTypeKind::floating) && tensor.size() > 1 &&
         tensor.size() <= most_classes && std::ranges::count(tensor.shape(), std::ssize(tensor)) == 1;
}

bool holds_class(const Tensor& tensor) {
  return traits(tensor.dtype()).is_integer() && traits(tensor.dtype()).bits >= 32 && tensor.size() == 1;
}

}  // namespace

bool can_hold_classes(const Tensor& output) { return holds_scores(output) || holds_class(output); }

std::vector<std::size_t> find_classifier_outputs(std::span<const Tensor> outputs, std::vector<std::size_t> positions) {
  const bool has_scores = std::ranges::any_of(positions, [&](std::size_t i) { return holds_scores(outputs[i]); });
  std::erase_if(positions, [&](std::size_t i) { return !(has_scores ? holds_scores : holds_class)(outputs[i]); });
  return positions;
}

std::vector<std::int64_t> best_classes(const Tensor& output, const std::optional<Quantization>& quantization) {
  std::vector<double> scores(output.size());
  read_real_values(output, quantization, 0, scores);
  // Minus infinity is how a model rules a class out.
  if (std::ranges::any_of(scores, [](double score) { return !(score < HUGE_VAL); })) return {};
  if (std::ranges::max(scores) == -HUGE_VAL) return {};
  if (scores.size() == 1) return {static_cast<std::int64_t>(std::clamp(scores[0], -1e18, 1e18))};

  std::vector<std::int64_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  const auto kept = std::min<std::ptrdiff_t>(5, std::ssize(classes));
  std::ranges::partial_sort(classes, classes.begin() + kept, {},
                            [&](std::int64_t c) { return std::pair(-scores[c], c); });
  classes.resize(kept);
  return classes;
}

}  // namespace inferometer
