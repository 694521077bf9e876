#include <cctype>

#include "core/text.hpp"
#include "views/view.hpp"

namespace inferometer {
namespace {

/// Names stay text: no markup, HTML, link, new line, or mention of a user.
std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (const char letter = text[at]) {
      case '\n': safe += ' '; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '&': safe += "&amp;"; break;
      case '@': safe += is_word(at - 1) ? "@" : "@&#8203;"; break;
      case '_': safe += is_word(at - 1) && is_word(at + 1) ? "_" : "\\_"; break;
      case ':': safe += text.compare(at, 3, "://") == 0 ? "\\:" : ":"; break;
      case '.': safe += safe.ends_with("www") ? "\\." : "."; break;
      default:
        if (std::string_view("\\`*[]|~$#").find(letter) != std::string_view::npos) safe += '\\';
        safe += letter;
    }
  }
  return safe;
}

/// At the start of a line, a name could also open a list or a block of code.
std::string escaped_line(std::string_view raw) {
  std::string text = escaped(trim(raw));
  const std::size_t at = text.find_first_not_of("0123456789");
  const std::string_view markers = at == 0 ? "-+" : ".)";
  if (at != std::string::npos && markers.find(text[at]) != std::string_view::npos) text.insert(at, "\\");
  return text;
}

std::string markdown_table(const Table& table) {
  std::string text;
  for (std::vector<std::string> cells : table.brief_cells()) {
    const bool is_header = text.empty();
    cells.resize(table.header.size());
    for (const std::string& cell : cells) text += format("| {} ", escaped(cell));
    text += "|\n";
    for (std::size_t i = 0; is_header && i < cells.size(); ++i) text += i + 1 < cells.size() ? "| --- " : "| --- |\n";
  }
  return text + '\n';
}

std::string bullet(std::string_view text) { return format("- {}\n", escaped_line(text)); }

}  // namespace

std::string to_markdown(const View& view) {
  std::string text = view.verdict.empty() ? escaped_line(view.conclusion)
                                          : format("**{}.** {}", escaped(view.verdict), escaped(view.conclusion));
  text += "\n\n";
  const std::vector<Section> sections = sections_of(view, brief);
  for (const Section& section : sections) {
    if (!text.ends_with("\n\n")) text += '\n';
    if (!section.heading.empty()) text += format("**{}**\n\n", escaped(section.heading));
    Table figures{.header = {"figure", "value", "detail"}};
    for (const Figure* each : section.figures) figures.rows.push_back({each->label, each->value, each->explanation()});
    if (!figures.rows.empty()) text += markdown_table(figures);
    for (const Table* table : section.tables) text += markdown_table(*table);
    for (const std::string& detail : section.details) text += bullet(detail);
  }
  for (const Notice& notice : view.notices) text += bullet("Note: " + notice.message);
  if (!view.best_command.empty()) text += bullet("To run the best: " + view.best_command);
  if (!view.tags.empty()) text += bullet("Tags: " + join(view.tags));
  return text + bullet(view.provenance);
}

}  // namespace inferometer
