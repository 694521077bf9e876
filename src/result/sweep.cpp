#include "result/sweep.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {

std::string label_without(const std::string& label, const std::string& key) {
  std::vector<std::string> parts = split(label, '@');
  const auto sets_it = [&](const std::string& part) {
    return part.starts_with(key + "=") || part.starts_with(format("dim={}=", key));
  };
  parts.erase(std::remove_if(parts.begin() + 1, parts.end(), sets_it), parts.end());
  return join(parts, "@");
}

std::vector<Sweep> find_sweeps(std::span<const CompareEntry> entries) {
  std::vector<Sweep> sweeps;
  const auto sized =
      std::ranges::find_if(entries, [](const CompareEntry& each) { return !each.subject.sizes.empty(); });
  if (sized == entries.end()) return sweeps;
  for (const auto& [key, ignored] : sized->subject.sizes) {
    Sweep sweep{key};
    bool varies = false;
    for (const CompareEntry& entry : entries) {
      const auto size = find_named(entry.subject.sizes, key);
      if (!size) continue;
      const std::string label = label_without(entry.subject.label, key);
      auto line = std::ranges::find(sweep.lines, label, &Sweep::Line::label);
      if (line == sweep.lines.end()) line = sweep.lines.insert(line, {label});
      line->stops.push_back({*size, &entry});
      varies |= *size != line->stops[0].size;
    }
    for (Sweep::Line& line : sweep.lines) std::ranges::stable_sort(line.stops, {}, &Sweep::Stop::size);
    if (varies) sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

}  // namespace inferometer
