#include "views/history/identity.hpp"

#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"

namespace inferometer {
namespace {

/// With fewer runs, the 99th percentile is rough.
constexpr std::uint64_t runs_for_p99 = 1000;

std::optional<Interval> between(const std::optional<double>& low, const std::optional<double>& high) {
  return low && high && std::isfinite(*low + *high) ? std::optional(Interval{*low, *high}) : std::nullopt;
}

}  // namespace

std::string without_reference(const std::string& label) {
  const std::size_t colon = label.starts_with("git:") ? label.find(':', 4) : std::string::npos;
  return colon == std::string::npos ? label : "git" + label.substr(colon);
}

std::string short_identity(const Row& row) {
  const std::string& label = row.model.empty() ? row.subject : row.model;
  return label.find("@runtime=") != std::string::npos ? label : format("{} on {}", label, std::string(row.runtime));
}

std::string identity_of(const Row& row) {
  std::vector<std::string> parts{short_identity(row)};
  const auto add = [&](bool applies, std::string words) {
    if (applies) parts.push_back(std::move(words));
  };
  add(!row.shapes.empty(), row.shapes);
  add(row.device != "cpu", row.device);
  add(row.threads > 1, format("{} threads", row.threads.value_or(1)));
  add(row.instances > 1U, format("{} instances", row.instances.value_or(1)));
  add(row.precision > Precision::f32, std::string(to_string(row.precision.value_or(Precision::f32))));
  add(row.timed == Timed::end_to_end, "end to end");
  add(row.offered_per_s.has_value(), format("at {} a second", row.offered_per_s.value_or(0)));
  add(!row.settings.empty(), row.settings);
  add(row.command != "run" && row.command != "compare", row.command);
  add(row.top1 && !row.median_ms, "untimed");  // Its main figure is no time, so it must not join the timed ones.
  add(!row.baseline.empty(),
      row.speed == Speed::baseline ? "as a baseline" : "against " + without_reference(row.baseline));
  add(!row.job.empty() && row.job != row.subject, "in " + row.job);
  return join(parts);
}

std::string host_of(const Row& row) {
  return format("{} ({})", find_named(row.tags, host_tag).value_or(row.host), std::string(row.cpu_model));
}

std::string with_short_commits(std::string text) {
  constexpr std::string_view digits = "0123456789abcdef";
  constexpr std::size_t whole = 40;
  constexpr std::size_t brief = 7;
  for (std::size_t start = text.find_first_of(digits); start != std::string::npos;) {
    const std::size_t length = std::min(text.find_first_not_of(digits, start), text.size()) - start;
    if (length == whole) text.erase(start + brief, whole - brief);
    start = text.find_first_of(digits, start + (length == whole ? brief : length));
  }
  return text;
}

std::vector<Measure> measures_of(const Row& row) {
  std::vector<Measure> measures;
  if (row.best == false) return measures;
  const auto add = [&](std::string name, Unit unit, std::optional<double> value,
                       std::optional<Interval> interval = {}) {
    const bool is_cost = unit != Unit::per_s && name != "top-1";
    if (value && std::isfinite(*value)) measures.push_back({std::move(name), unit, *value, interval, is_cost});
  };
  add("median", Unit::ms, row.median_ms, between(row.median_low_ms, row.median_high_ms));
  add("capacity", Unit::per_s, row.rate_per_s);
  if (row.speed != Speed::baseline) add("ratio", Unit::number, row.ratio, between(row.ratio_low, row.ratio_high));
  add("first token", Unit::ms, row.first_token_ms);
  add("per token", Unit::ms, row.per_token_ms);
  if (row.runs >= runs_for_p99) add("p99", Unit::ms, row.p99_ms);
  add("peak memory", Unit::bytes, row.peak_bytes);
  add("load", Unit::ms, row.load_ms);
  add("throughput", Unit::per_s, row.items_per_s);
  add("top-1", Unit::number, row.top1);
  return measures;
}

}  // namespace inferometer
