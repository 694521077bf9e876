#include "study/compare/sweep.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "result/sweep.hpp"

namespace inferometer {
namespace {

std::string describe_ends(const Sweep::Line& line, const std::string& key) {
  const auto& [least, first] = line.stops.front();
  const auto& [most, last] = line.stops.back();
  return format("{} takes {} at {}={} and {} at {}", line.label, format_ms(first->latency.median_ms), key, least,
                format_ms(last->latency.median_ms), most);
}

std::string describe_range(std::span<const CompareEntry> entries) {
  const auto median = [](const CompareEntry& each) { return each.latency.median_ms; };
  const auto [fastest, slowest] = std::ranges::minmax_element(entries, {}, median);
  return format("The medians run from {} for {} to {} for {}", format_ms(median(*fastest)), fastest->subject.label,
                format_ms(median(*slowest)), slowest->subject.label);
}

/// "faster at 16, 64, but slower at 256"
std::string describe_speeds(const Sweep::Line& line) {
  const Named<Speed> verdicts{{"faster", Speed::faster},
                              {"slower", Speed::slower},
                              {"as fast", Speed::equivalent},
                              {"too close to tell", Speed::inconclusive}};
  std::vector<std::string> parts;
  for (const auto& [words, speed] : verdicts) {
    std::vector<std::int64_t> sizes;
    for (const Sweep::Stop& stop : line.stops) {
      if (stop.entry->speed == speed) sizes.push_back(stop.size);
    }
    if (sizes.empty()) continue;
    parts.push_back(format("{} at {}", words, sizes.size() == line.stops.size() ? "every size" : join(sizes)));
  }
  return format("{} is {}", line.label, join(parts, ", but "));
}

}  // namespace

std::optional<std::string> conclude_sweep(const CompareResult& result) {
  const std::vector<Sweep> sweeps = find_sweeps(result.entries);
  const auto is_plain = [](const CompareEntry& each) {
    return each.is_sound() && each.agreement.verdict == Agreement::agree;
  };
  if (sweeps.empty() || !std::ranges::all_of(result.entries, is_plain)) return std::nullopt;
  const auto is_baseline = [](const CompareEntry& each) { return each.speed == Speed::baseline; };
  const auto& [key, lines] = sweeps[0];
  const bool are_alone = std::ranges::all_of(result.entries, is_baseline);
  if (are_alone && lines[0].stops.size() != result.entries.size()) return describe_range(result.entries);
  if (are_alone) return describe_ends(lines[0], key);

  // The words below are for a full grid, whose first line has all the baselines.
  const auto baselines = static_cast<std::size_t>(std::ranges::count_if(result.entries, is_baseline));
  const bool is_grid =
      lines.size() * baselines == result.entries.size() &&
      std::ranges::all_of(lines, [&](const Sweep::Line& each) { return each.stops.size() == baselines; }) &&
      std::ranges::all_of(lines[0].stops, [&](const Sweep::Stop& each) { return is_baseline(*each.entry); });
  if (!is_grid) return std::nullopt;
  std::vector<std::string> clauses{describe_ends(lines[0], key)};
  for (const Sweep::Line& line : std::span(lines).subspan(1)) clauses.push_back(describe_speeds(line));
  return join(clauses, "; ") + ", and the outputs agree";
}

}  // namespace inferometer
