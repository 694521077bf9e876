#include "views/results/generation.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "views/results/entry.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

Cell span_cell(std::int64_t least, std::int64_t most) {
  return {least == most ? std::to_string(most) : format("{} to {}", least, most), static_cast<double>(most)};
}

Cell prompt_cell(const GenerationRecord& made) { return span_cell(made.shortest_prompt, made.longest_prompt); }

/// The depth of the later tokens.
Cell depth_cell(const GenerationRecord& made) { return span_cell(made.least_depth + 1, made.most_depth); }

std::string after_median(const Latency& latency) {
  return median_cell(latency).text.substr(format_ms(latency.median_ms).size());
}

Cell phase_cell(const std::optional<PhaseRatio>& phase) {
  if (!phase) return {};
  Cell cell = ratio_cell(phase->ratio, phase->ratio_interval);
  cell.text += format(" {}", to_string(phase->speed));
  cell.tone = phase->speed == Speed::slower ? Tone::bad : phase->speed == Speed::faster ? Tone::good : Tone::plain;
  return cell;
}

Table phases_table(std::span<const CompareEntry> entries) {
  const bool has_ratios =
      std::ranges::any_of(entries, [](const auto& each) { return each.first_token_ratio.has_value(); });
  Table table{.title = "Tokens",
              .header = {"#", "prompt", "new", "first token", "per token", "p99", "at depth", "tokens/s"}};
  if (has_ratios) table.header.insert(table.header.end(), {"first token's ratio", "later tokens' ratio", "perplexity"});
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const CompareEntry& entry = entries[index];
    if (entry.error || !entry.generation) continue;
    const GenerationRecord& made = *entry.generation;
    std::vector<Cell> row{count_cell(index + 1), prompt_cell(made), count_cell(made.new_tokens),
                          time_cell(made.first_token.median_ms)};
    if (made.per_token) {
      row.insert(row.end(), {time_cell(made.per_token->median_ms), percentile_cell(*made.per_token, "99"),
                             depth_cell(made), Cell(format_number(*made.tokens_per_s), *made.tokens_per_s)});
    }
    row.resize(8);
    if (has_ratios) {
      const auto& perplexity = entry.agreement.perplexity;
      row.insert(row.end(), {phase_cell(entry.first_token_ratio), phase_cell(entry.per_token_ratio),
                             perplexity ? Cell(format("{:.4g}", *perplexity), *perplexity) : Cell()});
    }
    table.add(std::move(row));
  }
  return table;
}

}  // namespace

std::string describe_prompts(const GenerationRecord& generation) {
  if (generation.prompt_tokens == 0) return "the encoder";
  return format("{} {} of prompt", prompt_cell(generation).text, generation.longest_prompt == 1 ? "token" : "tokens");
}

void add_generation(View& view, const GenerationRecord& generation) {
  const Latency& first = generation.first_token;
  const std::string source = generation.has_encoder && generation.prompt_tokens != 0
                                 ? "the encoder on " + describe_prompts(generation)
                                 : describe_prompts(generation);
  view.figure("first", format_ms(first.median_ms),
              format("{} to the first token, after {}", after_median(first), source), true);
  if (const auto& later = generation.per_token) {
    view.figure(
            "token", format_ms(later->median_ms),
            format("{} for each later one, at a depth of {} tokens", after_median(*later), depth_cell(generation).text),
            true)
        .more = {format("p90 {}, p99 {}, max {}", percentile_cell(*later, "90").text,
                        percentile_cell(*later, "99").text, format_ms(later->max_ms))};
    view.figure("speed", format_number(*generation.tokens_per_s), " tokens/s after the first", true);
  }
  view.fact("request",
            format("{}; the figures below are of whole requests", count_of(generation.new_tokens, "new token")));
}

void add_generated_text(View& view, const GenerationRecord& generation, unsigned media) {
  view.only_in(media, [&] {
    if (!generation.prompt_text.empty()) view.fact("prompt", printable_line(generation.prompt_text));
    if (!generation.text.empty()) view.fact("text", printable_line(generation.text));
  });
}

void add_generations(View& view, std::span<const CompareEntry> entries) {
  Table table = phases_table(entries);
  if (table.rows.empty()) return;
  view.gap();
  view.table(std::move(table));
}

}  // namespace inferometer
