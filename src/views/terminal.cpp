#include <algorithm>

#include "core/text.hpp"
#include "views/view.hpp"

namespace inferometer {
namespace {

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });  // UTF-8 code points
}

/// Lays blocks out as lines. Control characters in them stay text.
class TerminalText {
 public:
  explicit TerminalText(bool bold) : bold_(bold) {}

  std::string take() { return std::move(text_); }

  void operator()(const Heading& heading) { text_ += styled(heading.text, true) + '\n'; }

  void operator()(const Figure& figure) {
    text_ +=
        format("  {:<8} {}\n", printable_line(figure.label), styled(figure.value + figure.detail, figure.is_strong));
    for (const std::string& line : figure.more) text_ += format("{:11}{}\n", "", printable_line(line));
  }

  void operator()(const Remark& remark) {
    text_ += format("  {}\n", replaced(printable(remark.text), "\n", "\n     "));
  }

  void operator()(const Table& table) {
    std::vector<std::vector<std::string>> rows = table.brief_cells();
    std::vector<std::size_t> widths;
    for (std::vector<std::string>& cells : rows) {
      widths.resize(std::max(widths.size(), cells.size()));
      for (std::string& cell : cells) cell = printable_line(cell);
      for (std::size_t i = 0; i + 1 < cells.size(); ++i) widths[i] = std::max(widths[i], width_of(cells[i]));
    }
    for (const std::vector<std::string>& cells : rows) {
      std::string line = "  ";
      for (std::size_t i = 0; i < cells.size(); ++i) {
        line += cells[i];
        if (i + 1 < cells.size()) line.append(widths[i] + 2 - width_of(cells[i]), ' ');
      }
      if (!cells.empty()) text_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    (*this)(Gap{});
  }

  void operator()(Gap /*gap*/) {
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
  }

  void operator()(const Chart& /*chart*/) {}

 private:
  std::string styled(std::string_view text, bool is_strong) const {
    return bold_ && is_strong ? format("\x1b[1m{}\x1b[0m", printable_line(text)) : printable_line(text);
  }

  bool bold_;
  std::string text_;
};

}  // namespace

std::string to_text(const View& view, Medium medium, bool bold) {
  TerminalText text(bold);
  if (medium != live) {
    text(Heading{view.verdict.empty() ? view.conclusion : format("{}. {}", view.verdict, view.conclusion)});
    text(Gap{});
  }
  for (const View::Block& block : view.blocks) {
    if ((block.media & medium) != 0) std::visit(text, block.content);
  }
  if (!view.best_command.empty()) text(Remark{(medium == live ? "" : "To run the best: ") + view.best_command});
  if (medium != live) {
    text(Gap{});
    if (!view.tags.empty()) text(Remark{"Tags: " + join(view.tags)});
    text(Remark{view.provenance});
  }
  return text.take();
}

std::string Result::text() const { return to_text(view_of(*this), live, false); }

}  // namespace inferometer
