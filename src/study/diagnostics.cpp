#include "study/diagnostics.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/top_token.hpp"

namespace inferometer {
namespace {

using namespace std::chrono_literals;

/// The allocator's own wanderings stay below this.
constexpr std::int64_t least_growth = 128 << 10;
constexpr double least_denormal_cost = 1.2;

Nanoseconds best_time(Target& target, bool flush_denormals) {
  std::int64_t best = INT64_MAX;
  target.run({.min_time = 2ms, .flush_denormals = flush_denormals}, [&](const Block& block) {
    best = std::min(best, std::ranges::min(block.samples, {}, &Sample::total_ns).total_ns);
  });
  return Nanoseconds(best);
}

}  // namespace

std::optional<Notice> find_nans(std::span<const OutputFacts> outputs) {
  const auto bad = std::ranges::find_if(outputs, [](const OutputFacts& output) { return output.nans != 0; });
  if (bad == outputs.end()) return std::nullopt;
  return Notice{"nan_outputs",
                format("output '{}' has {}. The model may then take another path, or another time, than on real "
                       "data. Give real data with --input, or a --range that the model can take.",
                       bad->info.name, count_of(bad->nans, "NaN"))};
}

std::optional<Notice> find_nan_logits(Target& target) {
  if (!lacks_a_token(target.read_outputs().at(0).values<std::int64_t>())) return std::nullopt;
  return Notice{"nan_outputs",
                "the logits hold NaN, so the tokens mean nothing, and the time may not be that of a sound model. Check "
                "its weights and its precision."};
}

std::optional<Notice> find_memory_growth(Target& target, const Health& before, const Health& after, std::uint64_t runs,
                                         Timed timed) {
  const std::int64_t growth = after.allocated_bytes - before.allocated_bytes;
  if (growth < least_growth) return std::nullopt;
  const double per_run = static_cast<double>(growth) / static_cast<double>(runs);
  // An arena that grew once does not grow again in each of three further spells.
  std::int64_t last = target.health().allocated_bytes;
  for (int spell = 0; spell < 3; ++spell) {
    double further_runs = 0;
    target.run({.min_runs = runs / 4 + 1, .max_time = 1s, .timed = timed},
               [&](const Block& block) { further_runs += static_cast<double>(block.samples.size()); });
    const std::int64_t now = target.health().allocated_bytes;
    if (static_cast<double>(now - std::exchange(last, now)) < per_run * further_runs / 3) return std::nullopt;
  }
  return Notice{"memory_grows",
                format("memory grew by about {} with every run, and went on doing so. The memory figures depend on "
                       "the number of runs, and a service would run out. Try another runtime or version.",
                       format_bytes(per_run))};
}

std::optional<Notice> find_slow_denormals(Target& target, const Health& after, const SubjectRecord& subject) {
  if (!after.met_denormals) return std::nullopt;
  Nanoseconds usual = Nanoseconds::max();
  Nanoseconds flushed = Nanoseconds::max();
  for (int round = 0; round < 5; ++round) {
    flushed = std::min(flushed, best_time(target, true));
    usual = std::min(usual, best_time(target, false));
    if (usual < flushed * least_denormal_cost) return std::nullopt;
  }
  return Notice{
      "slow_denormals",
      format("denormal numbers slow the run: it takes {}, but {} when they are taken for zero. Set the "
             "model's weights below "
             "1e-38 to zero{}.",
             format_ms(to_ms(usual)), format_ms(to_ms(flushed)),
             subject.settings.options.contains("flush_denormals") ? ", or use --option flush_denormals=on" : "")};
}

}  // namespace inferometer
