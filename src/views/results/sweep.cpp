#include "views/results/sweep.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "result/sweep.hpp"

namespace inferometer {
namespace {

/// Sizes that lie further apart than this go on logarithmic axes, where the small ones can still be told apart.
constexpr std::int64_t widest_even_sweep = 16;

using Phase = const Latency* (*)(const CompareEntry&);

const Latency* whole_run(const CompareEntry& entry) { return &entry.latency; }

const Latency* first_token(const CompareEntry& entry) {
  return entry.generation ? &entry.generation->first_token : nullptr;
}

const Latency* later_token(const CompareEntry& entry) {
  return entry.generation && entry.generation->per_token ? &*entry.generation->per_token : nullptr;
}

bool doubles_each_time(std::span<const Sweep::Stop> stops) {
  constexpr std::size_t most_labels = 7;
  const auto is_close = [](const Sweep::Stop& one, const Sweep::Stop& next) { return next.size < 2 * one.size; };
  return stops.size() <= most_labels && std::ranges::adjacent_find(stops, is_close) == stops.end();
}

void add_sweep(View& view, const Sweep& sweep, const std::string& title, Phase phase) {
  // More lines than there are inks go on in another plot.
  for (std::size_t first = 0; first < sweep.lines.size(); first += curve_inks.size()) {
    Plot plot{.title = title, .caption = "Each dot is a median, and the stroke through it its 95% interval."};
    bool is_wide = false;
    for (std::size_t i = first; i < std::min(first + curve_inks.size(), sweep.lines.size()); ++i) {
      const auto& [label, stops] = sweep.lines[i];
      std::vector<Reading> readings;
      for (const auto& [size, entry] : stops) {
        if (const Latency* latency = entry->error ? nullptr : phase(*entry))
          readings.push_back({static_cast<double>(size), latency->median_ms, latency->median_interval_ms});
      }
      if (readings.size() > 1) plot.add_curve(readings, curve_inks.at(i - first), label);
      is_wide |= stops.front().size > 0 && stops.back().size / stops.front().size >= widest_even_sweep;
    }
    plot.x = {.title = sweep.key, .from_zero = !is_wide, .whole = true};
    // Sizes that double are evenly spaced there, so each has room for its own label.
    const std::vector<Sweep::Stop>& stops = sweep.lines[first].stops;
    for (std::size_t i = 0; is_wide && doubles_each_time(stops) && i < stops.size(); ++i)
      plot.x.labels.emplace_back(stops[i].size, std::to_string(stops[i].size));
    plot.y = {"Time", "ms", !is_wide};
    if (!plot.series.empty()) view.chart(std::move(plot));
  }
}

}  // namespace

void add_sweeps(View& view, std::span<const CompareEntry> entries) {
  for (const Sweep& sweep : find_sweeps(entries)) {
    if (sweep.key != "prompt-tokens") {
      add_sweep(view, sweep, "Time against " + sweep.key, whole_run);
      continue;
    }
    add_sweep(view, sweep, "Time to the first token", first_token);
    add_sweep(view, sweep, "Time for each later token", later_token);
  }
}

}  // namespace inferometer
