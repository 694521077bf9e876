#include "study/cache_probe.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/units.hpp"
#include "study/compare/turn_plan.hpp"

namespace inferometer {
namespace {

// Warming up can make one or two runs slow, but not every other run.
constexpr std::size_t fewest_inputs = 3;
constexpr double plain_speedup = 4;
/// A cache of only a part of the work saves less, which noise can mimic, but not this many times in a row.
constexpr std::size_t most_inputs = 10;
constexpr double telling_speedup = 1.25;
constexpr double telling_saving_ns = 20e3;

/// Changes every floating-point value by a few hundredths. Returns whether any has changed.
bool nudge(std::vector<FedInput>& inputs, std::size_t hundredths) {
  bool has_changed = false;
  for (FedInput& input : inputs) {
    if (traits(input.tensor.dtype()).kind != DTypeKind::floating) continue;
    std::vector<double> values(value_count(input.tensor));
    read_elements(input.tensor, 0, values);
    for (double& value : values) {
      has_changed |= value != 0;
      value *= 1 - static_cast<double>(hundredths) / 100;
    }
    write_elements(input.tensor, 0, values);
  }
  return has_changed;
}

/// Moves the values of each integer input along. Other values might not be valid, as ids beyond a vocabulary are not.
bool rotate_integers(std::vector<FedInput>& inputs, std::size_t places) {
  bool has_changed = false;
  for (FedInput& input : inputs) {
    if (!traits(input.tensor.dtype()).is_integer() || traits(input.tensor.dtype()).bits < 8) continue;
    const std::span<std::byte> bytes = input.tensor.bytes();
    if (bytes.empty()) continue;
    const std::vector<std::byte> before(bytes.begin(), bytes.end());
    const std::size_t shift = places % input.tensor.size() * (bytes.size() / input.tensor.size());
    std::ranges::rotate(bytes, bytes.begin() + static_cast<std::ptrdiff_t>(shift));
    has_changed |= !std::ranges::equal(bytes, before);
  }
  return has_changed;
}

/// The nth of the inputs that the subject has not seen. They keep the first case's shapes, since a runtime may
/// rightly be slow at a new shape.
std::optional<std::vector<FedInput>> new_input(Cases& cases, const FitInputs& fit, std::size_t n) {
  std::vector<FedInput> first = fit(cases.load(0, false).inputs);
  if (n < cases.variant_count() || n + 1 < cases.size()) {
    std::vector<FedInput> other = fit((cases.size() == 1 ? cases.load_variant(n) : cases.load(n + 1, false)).inputs);
    const auto shape_of = [](const FedInput& input) { return input.tensor.shape(); };
    if (std::ranges::equal(first, other, {}, shape_of, shape_of) && !have_same_values(first, other)) return other;
  }
  return nudge(first, n + 1) || rotate_integers(first, n + 1) ? std::optional(std::move(first)) : std::nullopt;
}

}  // namespace

std::string find_cached_results(Target& target, Cases& cases, const FitInputs& fit) try {
  double fresh = 0;
  double repeated = 0;
  bool is_plain = true;
  for (std::size_t n = 0; n < (is_plain ? fewest_inputs : most_inputs); ++n) {
    const auto inputs = new_input(cases, fit, n);
    if (!inputs) return {};
    // On a busy machine the worker has gone cold while the input was made, which must not count against the new one.
    if (n != 0) time_one_run(target, Timed::compute);
    feed(target, cases, *inputs);
    fresh = time_one_run(target, Timed::compute);
    feed(target, cases, *inputs);
    repeated = time_one_run(target, Timed::compute);
    if (fresh < std::max(repeated * telling_speedup, repeated + telling_saving_ns)) return {};
    is_plain &= fresh >= repeated * plain_speedup;
  }
  return format(
      "it seems to remember its results: a new input took {}, and the same one again {}. Timed runs repeat their "
      "inputs, so the work that it remembers would not be timed. Turn its cache off",
      format_ms(fresh / 1e6), format_ms(repeated / 1e6));
} catch (const Error& error) {
  if (!refuses_inputs(error) && error.kind() != ErrorKind::file) throw;
  return {};  // The study reports a faulty case if it comes to it.
}

}  // namespace inferometer
