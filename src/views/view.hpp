#pragma once

#include <cstdint>
#include <functional>

#include "inferometer/result.hpp"
#include "views/chart.hpp"

// A View is all that is said about a result, with every figure already in words. Text, Markdown and the page only lay
// it out. Its text is plain, and each of them escapes it.

namespace inferometer {

/// Where a view is drawn, as bits that can be combined.
enum Medium : unsigned {
  live = 1,   ///< The terminal, right after the command.
  brief = 2,  ///< Markdown, and the terminal for `report`.
  page = 4,
  documents = brief | page,
  everywhere = live | documents,
};

struct Heading {
  std::string text;
};

/// A labelled line. On the page, one that has a value stands out as a card.
struct Figure {
  std::string label;
  std::string value;
  std::string detail;             ///< It follows the value directly, so it starts with its own space or comma.
  std::vector<std::string> more;  ///< Further lines.
  bool is_strong = false;

  /// The detail and the further lines as one text that can stand apart from the value.
  std::string explanation() const;
};

struct Cell {
  Cell(std::string words = {}, Tone mood = Tone::plain) : text(std::move(words)), tone(mood) {}
  Cell(const NullableText& words) : text(words) {}
  Cell(const char* words) : text(words) {}
  Cell(std::string words, double value) : text(std::move(words)), order(value) {}

  std::string text;
  Tone tone = Tone::plain;
  std::optional<double> order;      ///< What a number sorts by, whatever its unit.
  std::optional<std::size_t> part;  ///< The part of the view that tells more.
};

// A table of operators or cases can be of any length.
inline constexpr std::size_t rows_on_page = 500;
inline constexpr std::size_t rows_in_brief = 20;

struct Table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<Cell>> rows;
  std::size_t brief_rows = SIZE_MAX;  ///< How many rows a terminal or a comment has room for.
  bool is_appendix = false;           ///< The page has it last.
  std::size_t left_out = 0;           ///< Rows beyond those that are kept.

  /// Keeps the row if the page has room for it, and otherwise only counts it.
  void add(std::vector<Cell> row);
  void drop_column(std::size_t column);
  /// Drops the column with this header if no row has anything in it.
  void drop_if_empty(std::string_view name);
  /// The header and the rows for a terminal or a comment. A last row says how many more there are.
  std::vector<std::vector<std::string>> brief_cells() const;
};

struct Remark {
  std::string text;
};

/// An empty line on the terminal.
struct Gap {};

struct View {
  struct Block {
    std::variant<Heading, Figure, Table, Remark, Gap, Chart> content;
    unsigned media = everywhere;
  };

  std::string title;
  std::string verdict;  ///< A word or two, where there is one.
  Tone tone = Tone::plain;
  std::string conclusion;  ///< Documents start with it.
  std::vector<Block> blocks;
  std::vector<Notice> notices;
  std::string best_command;
  std::vector<std::string> tags;  ///< Each is KEY=VALUE.
  std::string provenance;         ///< Where and when.
  std::string parts_title;
  std::vector<View> parts;  ///< The page has them folded away, and the others leave them out.

  void heading(std::string text, unsigned media = everywhere);
  /// A figure without a value. The reference holds until the next block is added.
  Figure& fact(std::string label, std::string text, bool is_strong = false);
  Figure& figure(std::string label, std::string value, std::string detail = {}, bool is_strong = false);
  /// A table without rows is left out.
  void table(Table table, unsigned media = everywhere);
  void remark(std::string text, unsigned media = everywhere);
  void chart(Chart chart);
  void gap();
  /// Shows the blocks that `add` adds only in these media.
  void only_in(unsigned media, const std::function<void()>& add);
  void fail(std::string verdict_word, std::string sentence);
};

/// A view's blocks under one heading, sorted by kind as documents show them. It points into the view.
struct Section {
  std::string heading;  ///< If the view has only one, that is among the details, and this is empty.
  std::vector<const Figure*> figures;
  std::vector<const Chart*> charts;
  std::vector<const Table*> tables;
  std::vector<std::string> details;  ///< The remarks, and the figures that have no value.
  std::vector<const Table*> appendices;
};

std::vector<Section> sections_of(const View& view, Medium medium);

/// Of any one result but a report, whose view `present_saved` makes.
View view_of(const Result& result);

/// `medium` is `live` or `brief`. `bold` allows escape codes. Notices are left to the caller.
std::string to_text(const View& view, Medium medium, bool bold);
/// The text is fit for a comment on a pull request.
std::string to_markdown(const View& view);
/// The page is one file that needs no other, and no network.
std::string to_html(const View& view);

}  // namespace inferometer
