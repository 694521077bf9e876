#include "views/results/layers.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

constexpr std::size_t rows_around = 2;
/// Equal layers have no place on a logarithmic axis, so they lie on this floor, which is below float rounding.
constexpr double least_plotted_error = 1e-8;

std::optional<std::size_t> position_of(const CompareEntry& entry, const std::string& name) {
  const auto found = std::ranges::find(entry.layers, name, &LayerRecord::name);
  return name.empty() || found == entry.layers.end() ? std::nullopt : std::optional(found - entry.layers.begin());
}

/// TFLite's converter names a fused layer after all of its parts, which can take hundreds of characters.
std::string shortened(const std::string& name) {
  constexpr std::size_t longest = 64;
  if (name.size() <= longest) return name;
  const auto is_inside_letter = [&](std::size_t at) { return (static_cast<unsigned char>(name[at]) & 0xc0) == 0x80; };
  std::size_t head = longest / 2;
  std::size_t tail = name.size() - longest / 2 + 3;
  while (head > 0 && is_inside_letter(head)) --head;
  while (tail < name.size() && is_inside_letter(tail)) ++tail;
  return name.substr(0, head) + "..." + name.substr(tail);
}

std::vector<Cell> layer_row(const CompareEntry& entry, std::size_t position) {
  const LayerRecord& layer = entry.layers[position];
  std::vector<std::string> marks;
  if (layer.name == entry.first_divergent) marks.emplace_back("FIRST");
  if (layer.name == entry.largest_jump) marks.emplace_back("LARGEST JUMP");
  const std::string outcome = layer.passed                       ? "agrees"
                              : !layer.excuse                    ? "differs"
                              : layer.excuse == Excuse::rounding ? "rounding"
                              : layer.excuse == Excuse::ignored  ? "differs, but ignored"
                                                                 : "differs, but vanishes";
  return {count_cell(position + 1),
          shortened(layer.name),
          layer.operators(),
          layer.cosine ? Cell(format("{:.6f}", *layer.cosine), *layer.cosine) : Cell(),
          number_cell(layer.relative_error, 2),
          number_cell(layer.max_abs_error, 2),
          {marks.empty() ? outcome : join(marks), marks.empty() ? Tone::plain : Tone::bad},
          layer.matched_by == "name" ? "name" : format("{}: {}", layer.matched_by, shortened(layer.counterpart))};
}

/// The rows come from the ranges of positions, with a row of dots for each gap between them.
Table layers_table(const CompareEntry& entry, std::string title, std::span<const std::size_t> centres,
                   std::size_t reach) {
  Table table{.title = std::move(title),
              .header = {"#", "layer", "operator", "cosine", "rel. error", "max error", "", "paired by"}};
  std::size_t next = 0;
  for (const std::size_t centre : centres) {
    const std::size_t first = std::max(next, centre - std::min(centre, reach));
    if (first > next && next != 0) table.add({"..."});
    for (next = first; next < entry.layers.size() && next <= centre + reach; ++next) table.add(layer_row(entry, next));
  }
  const auto is_by_name = [](const LayerRecord& layer) { return layer.matched_by == "name"; };
  if (!std::ranges::all_of(entry.layers, is_by_name)) return table;
  table.header.pop_back();
  for (std::vector<Cell>& row : table.rows) row.resize(std::min(row.size(), table.header.size()));
  return table;
}

Plot error_plot(const CompareEntry& entry, const std::string& suffix) {
  std::vector<Point> errors;
  std::vector<Point> not_finite;
  double largest = least_plotted_error;
  for (const LayerRecord& layer : entry.layers) largest = std::max(largest, layer.relative_error.value_or(0));
  for (double x = 1; const LayerRecord& layer : entry.layers) {
    const Point point{x++, std::max(layer.relative_error.value_or(largest), least_plotted_error)};
    (layer.relative_error ? errors : not_finite).push_back(point);
  }
  Plot plot{.title = "Error along the network" + suffix,
            .caption = format("The norm of each layer's error over that of the baseline's values, in its worst case. "
                              "Errors below {:g} are drawn at that.",
                              least_plotted_error),
            .x = {"Layer, in the baseline's order", "count", true, true},
            .y = {"Error", "× the baseline's values"},
            .series = {{Mark::line, Ink::main, "error", errors},
                       {Mark::crosses, Ink::limit, "NaN, infinite or of another shape", not_finite}}};
  const auto mark = [&](const std::string& name, const std::string& legend, Ink ink) {
    if (const auto at = position_of(entry, name)) {
      plot.series.push_back(
          {Mark::verticals, ink, format("{}, {}", legend, *at + 1), {{static_cast<double>(*at + 1), 0}}});
    }
  };
  const bool are_one = entry.first_divergent == entry.largest_jump;
  mark(entry.first_divergent, are_one ? "first divergent and largest jump" : "first divergent", Ink::marker);
  if (!are_one) mark(entry.largest_jump, "largest jump", Ink::limit);
  return plot;
}

std::string describe_pairing(const CompareEntry& entry) {
  const LayerSummary& summary = *entry.layer_summary;
  const auto guessed = std::ranges::count_if(
      entry.layers, [](const LayerRecord& layer) { return !layer.matched_by.starts_with("name"); });
  return format("{} paired{}. Unpaired: {} of the baseline's, and {} of this subject's.",
                count_of(entry.layers.size(), "layer is", "layers are"),
                guessed == 0 ? " by name" : format(", {} of them by order, shape and value", guessed), summary.unpaired,
                summary.own_unpaired);
}

}  // namespace

void add_layers(View& view, const CompareEntry& entry, const std::string& label) {
  if (entry.layers.empty()) return;
  const std::string suffix = label.empty() ? "" : ": " + label;
  std::set<std::size_t> telling;
  for (const std::string& name : {entry.first_divergent, entry.largest_jump}) {
    if (const auto position = position_of(entry, name)) telling.insert(*position);
  }
  view.gap();
  if (!label.empty()) view.heading("Layers of " + label, live);
  view.chart(error_plot(entry, suffix));
  view.table(
      layers_table(entry, "Where the models part" + suffix, std::vector(telling.begin(), telling.end()), rows_around));
  Table all = layers_table(entry, "All layers" + suffix, std::array<std::size_t, 1>{}, entry.layers.size());
  all.is_appendix = true;
  view.table(std::move(all), page);
  const std::string prefix = label.empty() ? "" : label + ": ";
  view.remark(prefix + describe_pairing(entry));
  for (const std::size_t position : telling) {
    const std::vector<std::string>& own = entry.layers[position].own_after;
    if (!own.empty())
      view.remark(
          format("{}Just before layer {}, this subject has unpaired operators: {}.", prefix, position + 1, join(own)));
  }
}

}  // namespace inferometer
