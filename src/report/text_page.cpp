#include "report/text_page.hpp"

#include <algorithm>

#include "core/settings.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "report/articles/words.hpp"
#include "report/comparison.hpp"
#include "report/like_tensors.hpp"
#include "report/report.hpp"

namespace inferometer {
namespace {

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });  // UTF-8 code points
}

}  // namespace

std::string TextPage::emphasised(std::string_view text) const {
  return bold_ ? format("\x1b[1m{}\x1b[0m", printable_line(text)) : printable_line(text);
}

void TextPage::line(std::string_view text) { text_ += printable(text) + '\n'; }

void TextPage::heading(std::string_view text) { text_ += emphasised(text) + '\n'; }

void TextPage::row(std::string_view label, std::string_view text, bool strong) {
  text_ += format("  {:<8} {}\n", printable_line(label), strong ? emphasised(text) : printable_line(text));
}

void TextPage::remark(std::string_view text) { line("  " + join(split(text, '\n'), "\n     ")); }

void TextPage::table(const Table& rows) {
  std::vector<std::size_t> widths;
  for (const auto& cells : rows) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i + 1 < cells.size(); ++i)
      widths[i] = std::max(widths[i], width_of(printable_line(cells[i])));
  }
  for (const auto& cells : rows) {
    std::string text = "  ";
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string cell = printable_line(cells[i]);
      text += cell;
      if (i + 1 < cells.size()) text.append(widths[i] + 2 - width_of(cell), ' ');
    }
    line(text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

void add_subject(TextPage& page, const SubjectRecord& subject, const std::vector<TensorRecord>& inputs) {
  page.heading(format("{} on {}, {}, {}, {}", subject.label, trim(subject.runtime + " " + subject.runtime_version),
                      subject.device, count_of(subject.threads.in_force(), "thread"),
                      to_string(subject.precision.in_force())));
  if (subject.is_entry_a_choice) page.row("entry", subject.entry);
  add_tensors(page, "input", inputs);
  if (!subject.state.empty()) page.row("state", describe_state(subject.state));
}

void add_tensors(TextPage& page, std::string_view role, std::span<const TensorRecord> tensors) {
  std::vector<TensorLine> lines;
  for (const auto& [info, source] : tensors)
    lines.push_back({info.name, describe(info) + (source.empty() ? "" : ", " + source)});
  for (const std::string& line : describe_like_tensors(lines)) page.row(role, line);
}

std::string describe_fully(const TensorInfo& tensor) {
  std::string text = format("{} {}", tensor.name, describe(tensor));
  const auto& quantization = tensor.quantization;
  if (!quantization) return text;
  if (quantization->scales.size() != 1) {
    return format("{}, {} scales along axis {}", text, quantization->scales.size(), quantization->axis);
  }
  return format("{}, scale {:.6g}, zero point {}", text, quantization->scales[0],
                quantization->zero_points.empty() ? 0 : quantization->zero_points[0]);
}

std::string describe_score(const Score& score) {
  // Rounding must not turn a miss into 100%.
  const double percent = score.correct == score.total ? 100 : std::min(score.fraction() * 100, 99.9);
  return format("{} of {} ({:.1f}%)", score.correct, score.total, percent);
}

std::string to_text(const Report& report, bool bold) {
  if (const auto* received = std::get_if<ReceivedResult>(&report.result)) return received->text;
  if (const auto* saved = std::get_if<Presentation>(&report.result)) return to_text(saved->article, bold);
  TextPage page(bold);
  if (std::holds_alternative<CompareResult>(report.result)) add_comparison(page, to_document(report).root);
  std::visit(
      [&](const auto& result) {
        if constexpr (requires { add_result(page, result); }) add_result(page, result);
      },
      report.result);
  if (report.command == "run" && std::holds_alternative<CheckResult>(report.result)) page.line("Nothing was timed.");
  return page.text();
}

}  // namespace inferometer
