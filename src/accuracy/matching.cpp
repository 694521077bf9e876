#include "accuracy/matching.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"

namespace inferometer {
namespace {

/// The ways in which a reference can fit an output, the closest first.
enum class Fit { same, squeezed, flat, to_channels_last, to_channels_first, none };

/// For one, two or three spatial axes after the batch.
std::vector<int> axes_for(Fit fit, std::size_t rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, fit == Fit::to_channels_last ? axes.begin() + 2 : axes.end() - 1, axes.end());
  return axes;
}

std::string_view describe_transposition(Fit fit, std::size_t rank) {
  if (rank == 3) return "channels and length swapped";
  if (rank == 4) return fit == Fit::to_channels_last ? "NCHW to NHWC" : "NHWC to NCHW";
  return fit == Fit::to_channels_last ? "NCDHW to NDHWC" : "NDHWC to NCDHW";
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape permuted(const Shape& shape, std::span<const int> axes) {
  Shape result;
  for (const int axis : axes) result.push_back(shape[axis]);
  return result;
}

/// One case of many has lost its batch axis.
Shape as_batch(Shape shape, std::size_t rank) {
  if (shape.size() + 1 == rank) shape.insert(shape.begin(), 1);
  return shape;
}

Fit fit_of(const Reference& reference, const Tensor& output) {
  const Shape& shape = reference.tensor.shape();
  if (shape == output.shape()) return Fit::same;
  if (squeezed(shape) == squeezed(output.shape())) return Fit::squeezed;
  if (!reference.shape_known) {
    const bool rows_fit =
        squeezed(shape).size() != 2 || std::ranges::count(row_widths(output.shape()), shape.back()) != 0;
    return rows_fit && reference.tensor.size() == output.size() ? Fit::flat : Fit::none;
  }
  const std::size_t rank = output.shape().size();
  const Shape batch = as_batch(shape, rank);
  if (batch.size() != rank || rank < 3 || rank > 5) return Fit::none;
  for (const Fit fit : {Fit::to_channels_last, Fit::to_channels_first}) {
    if (permuted(batch, axes_for(fit, rank)) == output.shape()) return fit;
  }
  return Fit::none;
}

/// Converters number outputs in an order of their own, so the same name may mean another output.
bool is_made_up(std::string_view name) {
  constexpr std::array<std::string_view, 4> stems{"output", "Identity", "PartitionedCall", "StatefulPartitionedCall"};
  return std::ranges::count(stems, name.substr(0, name.find_last_not_of("0123456789_:") + 1)) != 0;
}

void transpose(Reference& reference, std::span<const int> axes) {
  const Shape batch = as_batch(reference.tensor.shape(), axes.size());
  if (auto& quantization = reference.quantization) {
    const auto axis = quantization->axis + std::ssize(batch) - std::ssize(reference.tensor.shape());
    quantization->axis = static_cast<int>(std::ranges::find(axes, axis) - axes.begin());
  }
  reference.tensor.reset(reference.tensor.dtype(), batch);
  reference.tensor = transposed(reference.tensor, axes);
}

class Matcher {
 public:
  Matcher(std::span<const TensorInfo> infos, std::span<const Tensor> outputs, std::span<Reference> references,
          const Criteria& criteria)
      : infos_(infos),
        outputs_(outputs),
        references_(references),
        criteria_(&criteria),
        matches_(references.size()),
        taken_(infos.size()) {}

  std::vector<Match> match() {
    refuse_repeated_names();
    const bool names_may_be_shuffled = references_.size() == infos_.size();
    for (const std::size_t r : unmatched()) {
      pair_by_name(r, names_may_be_shuffled && is_made_up(references_[r].name));
    }
    for (const std::size_t r : unmatched()) pair_by_plain_name(r);
    // A loose fit must not take the output that another reference fits exactly.
    for (const Fit fit : {Fit::same, Fit::squeezed, Fit::flat, Fit::to_channels_last, Fit::to_channels_first}) {
      for (const std::size_t r : unmatched()) pair_by_shape(r, fit);
    }
    // What is left fits nothing, and is paired only so that the message can give both shapes.
    for (const std::size_t r : unmatched()) pair_by_name(r, false);
    if (const auto left = unmatched(); left.size() == 1 && std::ranges::count(taken_, false) == 1) {
      pair(left[0], std::ranges::find(taken_, false) - taken_.begin(), "elimination");
    }
    return std::move(matches_);
  }

 private:
  std::vector<std::size_t> unmatched() const {
    std::vector<std::size_t> left;
    for (std::size_t r = 0; r < matches_.size(); ++r) {
      if (!matches_[r].output) left.push_back(r);
    }
    return left;
  }

  void refuse_repeated_names() const {
    for (const TensorInfo& info : infos_) {
      if (std::ranges::count(references_, info.name, &Reference::name) >
          std::ranges::count(infos_, info.name, &TensorInfo::name)) {
        fail(ErrorKind::usage, "the output '{}' is given expected values twice. Keep one", info.name);
      }
    }
  }

  void pair_by_name(std::size_t r, bool only_if_fitting) {
    for (std::size_t o = 0; o < infos_.size(); ++o) {
      if (taken_[o] || infos_[o].name != references_[r].name) continue;
      if (!only_if_fitting || fit_of(references_[r], outputs_[o]) != Fit::none) return pair(r, o, "name");
    }
  }

  void pair_by_plain_name(std::size_t r) {
    const std::string plain = undecorated(references_[r].name);
    const auto is_namesake = [&](const auto& other) { return undecorated(other.name) == plain; };
    if (is_made_up(references_[r].name) || std::ranges::count_if(infos_, is_namesake) != 1 ||
        std::ranges::count_if(references_, is_namesake) != 1) {
      return;
    }
    const std::size_t o = std::ranges::find_if(infos_, is_namesake) - infos_.begin();
    if (!taken_[o] && fit_of(references_[r], outputs_[o]) != Fit::none) pair(r, o, "undecorated name");
  }

  void pair_by_shape(std::size_t r, Fit fit) {
    std::vector<std::size_t> candidates;
    for (std::size_t o = 0; o < outputs_.size(); ++o) {
      if (!taken_[o] && fit_of(references_[r], outputs_[o]) == fit) candidates.push_back(o);
    }
    if (candidates.empty() || (candidates.size() > 1 && criteria_->ignores(references_[r].name))) return;
    pair(r, candidates.size() == 1 ? candidates[0] : choose_by_type(references_[r], candidates), "shape");
  }

  /// Values and their indices often share a shape. A quantised output may be expected as either kind of number, and
  /// text does not tell whether "3" is an integer.
  std::size_t choose_by_type(const Reference& reference, std::span<const std::size_t> candidates) const {
    const auto is_float = [](const Tensor& tensor) { return traits(tensor.dtype()).kind == DTypeKind::floating; };
    std::vector<std::size_t> alike;
    for (const std::size_t o : candidates) {
      if (infos_[o].quantization || !reference.shape_known) refuse_ambiguous(reference, candidates);
      if (is_float(outputs_[o]) == is_float(reference.tensor)) alike.push_back(o);
    }
    if (alike.size() != 1) refuse_ambiguous(reference, candidates);
    return alike[0];
  }

  [[noreturn]] void refuse_ambiguous(const Reference& reference, std::span<const std::size_t> candidates) const {
    std::vector<std::string> names;
    for (const std::size_t o : candidates) names.push_back(infos_[o].name);
    fail(ErrorKind::usage,
         "the expected {}{} is ambiguous: it fits the outputs {}. Give it an output's name or, to compare models, name "
         "their outputs alike",
         reference.name.empty() ? "" : format("'{}' ", reference.name), describe(reference.tensor),
         join(names, " and "));
  }

  void pair(std::size_t r, std::size_t o, std::string how) {
    const Fit fit = fit_of(references_[r], outputs_[o]);
    if (fit == Fit::to_channels_last || fit == Fit::to_channels_first) {
      const std::size_t rank = outputs_[o].shape().size();
      transpose(references_[r], axes_for(fit, rank));
      how += format(", {}", describe_transposition(fit, rank));
    }
    matches_[r] = {o, fit != Fit::none, std::move(how)};
    taken_[o] = true;
  }

  std::span<const TensorInfo> infos_;
  std::span<const Tensor> outputs_;
  std::span<Reference> references_;
  const Criteria* criteria_;
  std::vector<Match> matches_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<Match> match_outputs(std::span<const TensorInfo> infos, std::span<const Tensor> outputs,
                                 std::span<Reference> references, const Criteria& criteria) {
  return Matcher(infos, outputs, references, criteria).match();
}

}  // namespace inferometer
