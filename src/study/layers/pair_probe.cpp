#include "study/layers/pair_probe.hpp"

#include <algorithm>

#include "accuracy/difference.hpp"
#include "accuracy/judge.hpp"
#include "core/errors.hpp"
#include "study/compare/output_pass.hpp"
#include "study/compare/padding.hpp"
#include "study/layers/softmax_check.hpp"

namespace inferometer {
namespace {

/// Rounding in a quantised model moves its outputs' error by less than this factor.
constexpr double telling_change = 4;

struct Measured {
  OutputCheck check;
  bool may_widen = false;

  bool passed() const { return check.problem.empty() && check.mismatches == 0; }
  double relative() const { return check.problem.empty() ? check.relative_error : HUGE_VAL; }
};

Measured measure_pair(const Reference& theirs, const Reference& ours, const Criteria& criteria, const Extent& overall) {
  DefaultTolerance usual;
  if (theirs.tensor.dtype() != DType::string) {
    usual = default_tolerance({.dtype = ours.tensor.dtype(), .quantization = ours.quantization}, ours.precision, theirs,
                              overall);
  }
  Measured measured{.may_widen = usual.may_widen && !criteria.atol};
  measured.check.tolerance =
      Tolerance{criteria.rtol.value_or(usual.tolerance.rtol), criteria.atol.value_or(usual.tolerance.atol)};
  measure_difference(ours.tensor, ours.quantization, theirs, measured.check);
  return measured;
}

void turn(Turned turned, Reference& theirs, Reference& ours) {
  if (turned != Turned::neither) move_channels_last(turned == Turned::baseline ? theirs : ours);
}

/// The values decide where the sizes of the channels and of the other axes are equal.
Turned closest_of(std::span<const Turned> ways, const Reference& theirs, const Reference& ours) {
  if (ways.size() == 1) return ways[0];
  return std::ranges::min(ways, {}, [&](Turned way) {
    auto [one, other] = std::pair(theirs, ours);
    turn(way, one, other);
    return measure_pair(one, other, {}, {}).relative();
  });
}

std::optional<SoftmaxStep> read_step(LayerReader& reader, const PairProbe::Softmax& softmax, PairSide side) {
  auto operand = reader.read(softmax.operand.*side);
  auto result = reader.read(softmax.result.*side);
  if (!operand || !result) return std::nullopt;
  return SoftmaxStep{std::move(*operand), std::move(*result)};
}

bool is_off(const OutputCheck& output) { return output.mismatches != 0 || !output.problem.empty(); }

}  // namespace

void PairProbe::Tally::pool(const OutputCheck& check) {
  const double squares = check.expected_rms * check.expected_rms * static_cast<double>(check.elements);
  squared_values += squares;
  squared_errors +=
      squares > 0 ? squares * std::pow(check.relative_error, 2) : std::pow(check.max_abs_error.value_or(0), 2);
  error.values += check.elements;
}

double PairProbe::load_of(const LayerPair& pair) const {
  const std::uint64_t elements = baseline_.layers()[pair.baseline].elements + subject_.layers()[pair.subject].elements;
  return static_cast<double>(elements) / static_cast<double>(baseline_.room() + subject_.room());
}

void PairProbe::expose(std::span<const LayerPair> pairs, std::span<const LayerPair> earlier) {
  const auto start = [&](LayerReader& side, PairSide layer) {
    const auto layers_of = [&](std::span<const LayerPair> some) {
      std::vector<std::size_t> layers;
      for (const LayerPair& pair : some) layers.push_back(pair.*layer);
      return layers;
    };
    side.expose(layers_of(pairs), layers_of(earlier));
  };
  subject_.stop();
  start(baseline_, &LayerPair::baseline);
  start(subject_, &LayerPair::subject);
}

std::vector<bool> PairProbe::check(std::span<const Softmax> softmaxes) {
  std::vector<LayerPair> pairs;
  for (const Softmax& each : softmaxes) pairs.insert(pairs.end(), {each.operand, each.result});
  expose(pairs, {});
  std::vector<bool> errs(softmaxes.size());
  for (std::size_t index = 0; index < group_.cases.size_with_variants(); ++index) {
    if (!baseline_.run(index) || !subject_.run(index)) continue;
    for (std::size_t i = 0; i < softmaxes.size(); ++i) {
      const auto theirs = read_step(baseline_, softmaxes[i], &LayerPair::baseline);
      const auto ours = read_step(subject_, softmaxes[i], &LayerPair::subject);
      if (theirs && ours && errs_by_itself(*theirs, *ours, softmaxes[i].turned == Turned::neither)) errs[i] = true;
    }
  }
  return errs;
}

PairReading PairProbe::measure(std::span<const LayerPair> pairs, std::span<const LayerPair> earlier) {
  expose(pairs, earlier);
  const ResolvedSubject& resolved = *subject_.subject().resolved;
  const Criteria& criteria = group_.criteria;
  Judge judge(
      {.rtol = criteria.rtol, .atol = criteria.atol, .ignored = criteria.ignored, .ignores_all = criteria.ignores_all},
      resolved.signature().outputs, resolved.output_precisions());
  const bool outputs_pair = subject_.subject().outputs.obstacle.empty();
  std::vector<Tally> tallies(pairs.size());
  for (std::size_t index = 0; index < group_.cases.size_with_variants(); ++index) {
    if (!baseline_.run(index) || !subject_.run(index)) continue;
    for (std::size_t i = 0; i < pairs.size(); ++i) add_case(pairs[i], index, tallies[i], false);
    if (!outputs_pair) continue;
    auto references = as_references(*baseline_.subject().resolved, baseline_.read_outputs());
    judge.add_case("", subject_.read_outputs(), {.references = std::move(references), .scores = ""});
  }

  std::map<std::size_t, std::vector<std::size_t>> doubted;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    for (const std::size_t index : tallies[i].doubted_cases) doubted[index].push_back(i);
  }
  for (auto& [index, waiting] : doubted) {
    std::erase_if(waiting, [&](std::size_t i) { return !tallies[i].error.passed; });
    if (waiting.empty() || !baseline_.run(index) || !subject_.run(index)) continue;
    for (const std::size_t i : waiting) add_case(pairs[i], index, tallies[i], true);
  }

  PairReading reading{.disturbance = outputs_pair ? find_disturbance(judge.summary()) : Disturbance::none};
  for (const Tally& tally : tallies) {
    LayerError& error = reading.errors.emplace_back(tally.error);
    const bool can_pool = std::isfinite(error.relative) && tally.squared_values > 0;
    error.pooled = can_pool ? std::sqrt(tally.squared_errors / tally.squared_values) : error.relative;
  }
  return reading;
}

void PairProbe::add_case(const LayerPair& pair, std::size_t case_index, Tally& tally, bool overall) {
  auto theirs = baseline_.read(pair.baseline);
  auto ours = subject_.read(pair.subject);
  if (!theirs || !ours) return;
  LayerError& error = tally.error;
  auto ways = fitting_orientations(theirs->tensor.shape(), ours->tensor.shape());
  // Within one format, a name promises the same tensor, so another layout or shape is a difference.
  const bool is_promised =
      pair.evidence == LayerPair::Evidence::name &&
      baseline_.subject().entry.subject.model.format == subject_.subject().entry.subject.model.format;
  if (is_promised || error.was_compared) std::erase_if(ways, [&](Turned way) { return way != error.turned; });
  if (ways.empty()) {
    if (is_promised || error.was_compared) {
      error = {.was_compared = true,
               .passed = false,
               .cosine = NAN,
               .max_abs = HUGE_VAL,
               .relative = HUGE_VAL,
               .turned = error.turned};
    }
    return;
  }
  error.was_compared = true;
  error.turned = closest_of(ways, *theirs, *ours);
  turn(error.turned, *theirs, *ours);

  const Measured measured = measure_pair(*theirs, *ours, group_.criteria, overall ? tally.extent : Extent{});
  const bool has_other_cases = !overall && group_.cases.size_with_variants() > 1;
  if (has_other_cases && error.passed) tally.extent.add(*theirs);
  if (!measured.passed() && measured.may_widen && has_other_cases) {
    tally.doubted_cases.push_back(case_index);
  } else {
    error.passed &= measured.passed();
  }
  const OutputCheck& check = measured.check;
  if (!check.problem.empty() || check.cosine < error.cosine) error.cosine = check.cosine.value_or(NAN);
  error.max_abs = std::max(error.max_abs, check.max_abs_error.value_or(check.problem.empty() ? 0 : HUGE_VAL));
  error.relative = std::max(error.relative, measured.relative());
  if (!overall) {
    const Padding padding(group_.cases.at(case_index).inputs);
    const bool is_padded = padding.is_in(theirs->tensor) && padding.is_in(ours->tensor);
    tally.pool(is_padded ? measure_pair(padding.blanked(*theirs), padding.blanked(*ours), {}, {}).check : check);
  }
  if (!theirs->quantization || !ours->quantization || check.expected_rms == 0) return;
  const double step =
      std::max(std::ranges::max(theirs->quantization->scales), std::ranges::max(ours->quantization->scales));
  error.rounding = std::max(error.rounding, step / std::sqrt(12.0) / check.expected_rms);
}

Disturbance PairProbe::find_disturbance(const CheckSummary& exposed) const {
  Disturbance found = Disturbance::none;
  const std::vector<OutputCheck>& plain = subject_.subject().entry.agreement.outputs;
  for (const OutputCheck& now : exposed.outputs) {
    const auto before = std::ranges::find(plain, now.expected_name, &OutputCheck::expected_name);
    if (before == plain.end() || !before->max_abs_error || !now.max_abs_error) continue;
    if (is_off(*before) && *now.max_abs_error * telling_change < *before->max_abs_error) return Disturbance::hid_it;
    if (!is_off(*before) && is_off(now) && *now.max_abs_error > *before->max_abs_error * telling_change) {
      found = Disturbance::made_one;
    }
  }
  return found;
}

}  // namespace inferometer
