#include "views/view.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {

std::string Figure::explanation() const {
  std::vector<std::string> lines = more;
  const std::size_t start = detail.find_first_not_of(value.empty() ? "" : ",; ");
  if (start != std::string::npos) lines.insert(lines.begin(), replaced(detail.substr(start), "     ", ", "));
  return join(lines, "; ");
}

void Table::add(std::vector<Cell> row) {
  if (rows.size() < rows_on_page) return rows.push_back(std::move(row));
  ++left_out;
}

void Table::drop_column(std::size_t column) {
  const auto at = static_cast<std::ptrdiff_t>(column);
  header.erase(header.begin() + at);
  for (std::vector<Cell>& row : rows) {
    if (column < row.size()) row.erase(row.begin() + at);
  }
}

void Table::drop_if_empty(std::string_view name) {
  const std::size_t column = std::ranges::find(header, name) - header.begin();
  const auto has_text = [&](const std::vector<Cell>& row) { return column < row.size() && !row[column].text.empty(); };
  if (std::ranges::none_of(rows, has_text)) drop_column(column);
}

std::vector<std::vector<std::string>> Table::brief_cells() const {
  std::vector<std::vector<std::string>> cells{header};
  // A line that stands for one row would save nothing.
  const std::size_t shown = rows.size() - 1 > brief_rows ? brief_rows : rows.size();
  for (const std::vector<Cell>& row : std::span(rows).first(shown)) {
    cells.emplace_back();
    for (const Cell& cell : row) cells.back().push_back(cell.text);
  }
  if (const std::size_t more = rows.size() - shown + left_out; more != 0)
    cells.push_back({format("and {} more", more)});
  return cells;
}

void View::heading(std::string text, unsigned media) { blocks.push_back({Heading{std::move(text)}, media}); }

Figure& View::fact(std::string label, std::string text, bool is_strong) {
  return figure(std::move(label), "", std::move(text), is_strong);
}

Figure& View::figure(std::string label, std::string value, std::string detail, bool is_strong) {
  blocks.push_back({Figure{std::move(label), std::move(value), std::move(detail), {}, is_strong}});
  return std::get<Figure>(blocks.back().content);
}

void View::table(Table table, unsigned media) {
  if (!table.rows.empty()) blocks.push_back({std::move(table), media});
}

void View::remark(std::string text, unsigned media) { blocks.push_back({Remark{std::move(text)}, media}); }

void View::chart(Chart chart) { blocks.push_back({std::move(chart), page}); }

void View::gap() { blocks.push_back({Gap{}}); }

void View::only_in(unsigned media, const std::function<void()>& add) {
  const std::size_t first = blocks.size();
  add();
  for (Block& block : std::span(blocks).subspan(first)) block.media &= media;
}

void View::fail(std::string verdict_word, std::string sentence) {
  verdict = std::move(verdict_word);
  tone = Tone::bad;
  conclusion = std::move(sentence);
}

std::vector<Section> sections_of(const View& view, Medium medium) {
  std::vector<Section> sections;
  for (const auto& [content, media] : view.blocks) {
    if ((media & medium) == 0 || std::holds_alternative<Gap>(content)) continue;
    const auto* heading = std::get_if<Heading>(&content);
    Section& section = heading != nullptr || sections.empty() ? sections.emplace_back() : sections.back();
    if (heading != nullptr) section.heading = heading->text;
    if (const auto* chart = std::get_if<Chart>(&content)) section.charts.push_back(chart);
    if (const auto* table = std::get_if<Table>(&content))
      (table->is_appendix ? section.appendices : section.tables).push_back(table);
    if (const auto* remark = std::get_if<Remark>(&content)) section.details.push_back(remark->text);
    const auto* figure = std::get_if<Figure>(&content);
    if (figure != nullptr && figure->value.empty()) {
      section.details.push_back(format("{} {}", figure->label, figure->explanation()));
    } else if (figure != nullptr) {
      section.figures.push_back(figure);
    }
  }
  if (sections.size() == 1 && !sections[0].heading.empty())
    sections[0].details.insert(sections[0].details.begin(), std::exchange(sections[0].heading, {}));
  return sections;
}

}  // namespace inferometer
