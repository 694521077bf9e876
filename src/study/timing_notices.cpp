#include "study/timing_notices.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace inferometer {
namespace {

/// The interval already shows the smaller differences that any shared host makes.
constexpr double unsteady_spread = 1.5;
constexpr double overhead_ms = 0.01;
constexpr double cached_share = 0.05;

}  // namespace

void add_cold_notice(std::vector<Notice>& notices, double still_cached) {
  if (still_cached <= cached_share) return;
  notices.push_back(
      {"not_cold", format("{:.0f}% of the model's or the runtime's bytes stayed in the page cache, so loading was "
                          "quicker than a cold start. Stop other programs that use those files, and keep them on a "
                          "disk, not in memory.",
                          still_cached * 100)});
}

void add_timing_notices(RunResult& result, bool cut_short, bool processes_are_alike) {
  const Latency& latency = result.latency;
  const Latency& own = result.traffic ? result.traffic->service : latency;  // a queue varies by nature
  const auto add = [&](std::string code, std::string message) {
    result.notices.push_back({std::move(code), std::move(message)});
  };
  if (cut_short) {
    add("slow_model",
        format("loading and the first run take {}, and a later run {}, so there was time for only {} in {}. For a "
               "firmer figure, "
               "give a longer --time, or --processes 5.",
               format_ms(result.load.total_ms + result.load.first_run_ms), format_ms(latency.median_ms),
               count_of(latency.runs, "run"), count_of(latency.process_medians_ms.size(), "process", "processes")));
  }
  const auto [fastest, slowest] = std::ranges::minmax(own.process_medians_ms);
  if (processes_are_alike && slowest > fastest * unsteady_spread) {
    add("unsteady", format("the machine was unsteady: the processes' medians ranged from {} to {}. A repeat may fall "
                           "outside the interval; a longer --time helps.",
                           format_ms(fastest), format_ms(slowest)));
  }
  if (result.traffic && !result.traffic->held) {
    const Traffic& traffic = *result.traffic;
    add("rate_not_held",
        format("{} requests a second cannot be held: they need {:.0f}% of the model's time, and {} at the end. "
               "The latency grows with the queue, so it depends on how long you measure. Use a rate below "
               "{}, or ask `capacity`.",
               format_number(traffic.offered_per_s), traffic.utilisation * 100,
               traffic.unserved == 0 ? "the queue emptied only"
                                     : count_of(traffic.unserved, "was unserved", "were unserved"),
               format_number(traffic.offered_per_s / std::max(traffic.utilisation, 1.0))));
  }
  if (own.median_ms < overhead_ms) {
    add("mostly_overhead",
        "a run takes under 10 µs, so most of it is the runtime's fixed cost for a call. To time the "
        "model's own work, use a larger batch.");
  }
}

}  // namespace inferometer
