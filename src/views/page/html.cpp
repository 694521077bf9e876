#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "views/page/markup.hpp"

namespace inferometer {
namespace {

/// The browser itself then refuses any request.
constexpr std::string_view content_policy =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// Where a view stands in the page.
struct Place {
  std::string id;  ///< Starts the ids of its elements.
  int level = 2;   ///< Of its sections' headings.

  Place part(std::size_t index) const { return {format("{}-{}", id, index + 1), std::min(level + 1, 5)}; }
};

/// A browser would break a line inside "6.3e-07" or "--time".
std::string prose_html(std::string_view text) {
  std::vector<std::string> words = split(text, ' ');
  for (std::string& word : words) {
    const bool keep_whole = word.size() <= 24 && word.find('-') != std::string::npos;
    word = keep_whole ? format(R"(<span class="word">{}</span>)", html_text(word)) : html_text(word);
  }
  return join(words, " ");
}

std::string card(const Place& place, std::string_view title, std::string_view body, std::string_view attributes = "") {
  if (body.empty()) return "";
  return format("<section{0}><h{1}>{2}</h{1}>\n{3}</section>\n", attributes, place.level, html_text(title), body);
}

std::string verdict_html(const View& view) {
  if (view.verdict.empty()) return "";
  return format(R"(<span class="verdict {}">{}</span> )", tone_class(view.tone), html_text(view.verdict));
}

std::string figures_html(std::span<const Figure* const> figures) {
  std::string html;
  for (const Figure* figure : figures) {
    html += format("<div><dt>{}</dt><dd><b>{}</b> {}</dd></div>\n", html_text(figure->label), html_text(figure->value),
                   html_text(figure->explanation()));
  }
  return html.empty() ? "" : format("<dl class=\"figures\">\n{}</dl>\n", html);
}

std::string cell_html(const Cell& cell, const Place& place) {
  std::string text = prose_html(cell.text);
  if (cell.part) text = format(R"(<a href="#{}">{}</a>)", place.part(*cell.part).id, text);
  if (cell.order) return format(R"(<td data-order="{}">{}</td>)", *cell.order, text);
  return cell.tone == Tone::plain ? format("<td>{}</td>", text)
                                  : format(R"(<td class="{}">{}</td>)", tone_class(cell.tone), text);
}

std::string table_html(const Table& table, const Place& place) {
  std::string html = format(R"(<div class="scroll" tabindex="0" role="group" aria-label="{}"><table><thead><tr>)",
                            html_text(table.title));
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    const bool numbers =
        std::ranges::any_of(table.rows, [&](const auto& row) { return column < row.size() && row[column].order; });
    html +=
        format(R"(<th scope="col"{}>{}</th>)", numbers ? R"( class="number")" : "", html_text(table.header[column]));
  }
  html += "</tr></thead><tbody>\n";
  for (const std::vector<Cell>& row : table.rows) {
    html += "<tr>";
    for (std::size_t column = 0; column < table.header.size(); ++column)
      html += cell_html(column < row.size() ? row[column] : Cell(), place);
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  if (table.left_out != 0) html += format("<p class=\"aside\">And {} more, in the JSON.</p>\n", table.left_out);
  return card(place, table.title, html);
}

std::string list_html(std::string_view kind, const std::vector<std::string>& lines) {
  std::string html;
  for (const std::string& line : lines) html += format("<li>{}</li>\n", prose_html(line));
  return html.empty() ? "" : format("<ul class=\"{}\">\n{}</ul>\n", kind, html);
}

std::string section_html(const Section& content, Place place) {
  std::string html;
  if (!content.heading.empty())
    html = format("<h{0} class=\"subject\">{1}</h{0}>\n", place.level++, html_text(content.heading));
  html += figures_html(content.figures);
  std::string charts;
  for (const Chart* chart : content.charts)
    charts += std::visit([&](const auto& each) { return chart_html(each, place.level); }, *chart);
  if (!charts.empty()) html += format("<div class=\"charts\">\n{}</div>\n", charts);
  for (const Table* table : content.tables) html += table_html(*table, place);
  html += card(place, "Details", list_html("remarks", content.details));
  for (const Table* table : content.appendices) html += table_html(*table, place);
  return html;
}

/// All that follows the conclusion.
std::string body_html(const View& view, const Place& place) {
  std::string html;
  if (!view.best_command.empty())
    html = card(place, "To run the best", format("<pre>{}</pre>\n", html_text(view.best_command)));
  for (const Section& each : sections_of(view, page)) html += section_html(each, place);
  std::vector<std::string> messages;
  messages.reserve(view.notices.size());
  for (const Notice& notice : view.notices) messages.push_back(notice.message);
  html += card(place, "Notices", list_html("notices", messages), format(R"( id="{}-notices")", place.id));
  std::string parts;
  for (std::size_t i = 0; i < view.parts.size(); ++i) {
    const View& part = view.parts[i];
    parts += format("<details id=\"{}\"><summary>{} {}</summary>\n", place.part(i).id, html_text(part.title),
                    verdict_html(part));
    if (!part.conclusion.empty()) parts += format("<p class=\"conclusion\">{}</p>\n", html_text(part.conclusion));
    parts += list_html("tags", part.tags);
    if (!part.provenance.empty()) parts += format("<p class=\"aside\">{}</p>\n", html_text(part.provenance));
    parts += body_html(part, place.part(i)) + "</details>\n";
  }
  return html + card(place, view.parts_title, parts);
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '&': safe += "&amp;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

std::string labels_html(std::string_view text) { return replaced(html_text(text), "@", "<wbr>@"); }

std::string_view tone_class(Tone tone) {
  return std::array{"plain", "good", "unsure", "bad"}.at(static_cast<std::size_t>(tone));
}

std::string to_html(const View& view) {
  const Place place{"r"};
  const std::string doubts = view.notices.empty()
                                 ? ""
                                 : format(R"( <a class="unsure" href="#{}-notices">Read it with {} in mind.</a>)",
                                          place.id, count_of(view.notices.size(), "notice"));
  return format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="inferometer">
<meta http-equiv="Content-Security-Policy" content="{9}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{0} · inferometer</title>
<style>
{1}</style>
</head>
<body>
<header class="{2}">
<p class="title">inferometer · {0}</p>
<h1>{3}{4}</h1>
{10}<p class="aside">{5}{6}</p>
</header>
<main>
{7}</main>
<script>
{8}</script>
</body>
</html>
)",
                html_text(view.title), page_style, tone_class(view.tone), verdict_html(view),
                labels_html(view.conclusion), html_text(view.provenance), doubts, body_html(view, place), page_script,
                content_policy, list_html("tags", view.tags));
}

}  // namespace inferometer
