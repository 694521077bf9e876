#include "views/results/wording.hpp"

#include <algorithm>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace inferometer {
namespace {

constexpr std::size_t fewest_to_share_a_line = 4;

Table settings_table(const SubjectRecord& subject) {
  Table table{.title = "Model and settings", .header = {"setting", "asked for", "read back"}, .is_appendix = true};
  for (const FileRecord& file : subject.model.files) table.add({file.role, file.path, file.digest});
  if (!subject.model.entry.empty()) table.add({"entry", subject.model.entry});
  const auto& [threads, precision, cpus, options] = subject.settings;
  table.add(
      {"threads", std::to_string(threads.requested), threads.effective ? std::to_string(*threads.effective) : ""});
  table.add({"precision", std::string(to_string(precision.requested)),
             std::string(precision.effective ? to_string(*precision.effective) : "")});
  table.add({"cpus", cpus.requested, cpus.effective.value_or("")});
  for (const auto& [name, option] : options) table.add({name, option.requested, option.effective.value_or("")});
  return table;
}

std::string describe_placement(const Accelerator& accelerator) {
  const auto& on_device = accelerator.device_operators;
  const auto& on_cpu = accelerator.cpu_operators;
  if (!on_cpu) return "the runtime does not say whether some operators ran on the CPU";
  if (*on_cpu == 0)
    return on_device ? format("{} on it, none on the CPU", count_of(*on_device, "operator")) : "no operator on the CPU";
  if (!on_device) return format("{} on the CPU", count_of(*on_cpu, "operator"));
  return format("{} on it, {} on the CPU", count_of(*on_device, "operator"), *on_cpu);
}

}  // namespace

std::string describe_accelerator(const Accelerator& accelerator) {
  std::vector<std::string> names;
  if (!accelerator.name.empty()) names.push_back(accelerator.name);
  if (const auto& bytes = accelerator.memory_bytes) names.push_back(format_bytes(static_cast<double>(*bytes)));
  if (!accelerator.driver.empty()) names.push_back("driver " + accelerator.driver);
  return format("{}{}{}", join(names), names.empty() ? "" : "; ", describe_placement(accelerator));
}

std::string describe_device(const SubjectRecord& subject) {
  if (!subject.accelerator || subject.accelerator->cpu_operators == 0) return subject.device;
  return subject.device + (subject.accelerator->cpu_operators ? " and cpu" : " and perhaps cpu");
}

std::string name_subject(const SubjectRecord& subject) {
  const std::string& label = subject.label;
  const std::size_t last = label.substr(0, label.find('@')).find_last_not_of('/');
  const std::size_t start = last == std::string::npos ? 0 : label.rfind('/', last) + 1;
  return format("{} on {}{}", label.substr(start), subject.runtime.name, describe_lack(subject));
}

std::string_view describe_timed(Timed timed) { return timed == Timed::compute ? "compute only" : "end to end"; }

std::string describe_bound(const LatencyBound& bound) {
  return format("p{} within {}", bound.percent, format_ms(bound.ms));
}

std::string describe_time(std::string_view started) {
  if (started.size() != std::string_view("2026-03-01T09:30:00Z").size()) return std::string(started);
  return format("{} {} UTC", started.substr(0, 10), started.substr(11, 8));
}

std::string describe_score(const Score& score) {
  // Rounding must not turn a miss into 100%.
  const double percent = score.correct == score.total ? 100 : std::min(score.fraction() * 100, 99.9);
  return format("{} of {} ({:.1f}%)", score.correct, score.total, percent);
}

std::vector<std::string> describe_tags(const Named<std::string>& tags) {
  std::vector<std::string> words;
  for (const auto& [key, value] : tags) words.push_back(format("{}={}", key, value));
  return words;
}

std::string format_in(Unit unit, double value) {
  switch (unit) {
    case Unit::ms: return format_ms(value);
    case Unit::bytes: return bytes_cell(value).text;
    case Unit::per_s: return rate_cell(value).text;
    case Unit::joules: return format_number(value) + " J";
    default: return format_number(value);
  }
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

const std::string& cpu_name(const Host& host) { return host.cpu_model.empty() ? host.architecture : host.cpu_model; }

std::vector<std::string> describe_tensors(std::span<const TensorRecord> tensors) {
  const auto details_of = [](const TensorRecord& tensor) {
    return describe(tensor.info) + (tensor.source.empty() ? "" : ", " + tensor.source);
  };
  const auto kind_of = [&](const TensorRecord& tensor) {
    return tensor.info.name.substr(0, tensor.info.name.find_first_of("0123456789")) + '\n' + details_of(tensor);
  };
  std::map<std::string, std::vector<const TensorRecord*>> kinds;
  for (const TensorRecord& tensor : tensors) kinds[kind_of(tensor)].push_back(&tensor);
  std::vector<std::string> lines;
  for (const TensorRecord& tensor : tensors) {
    const std::vector<const TensorRecord*>& alike = kinds[kind_of(tensor)];
    if (alike.size() < fewest_to_share_a_line) {
      lines.push_back(format("{} {}", tensor.info.name, details_of(tensor)));
    } else if (&tensor == alike.front()) {
      lines.push_back(format("{} and {} like it, each {}", tensor.info.name, alike.size() - 1, details_of(tensor)));
    }
  }
  return lines;
}

Cell count_cell(std::uint64_t count) { return {std::to_string(count), static_cast<double>(count)}; }

Cell time_cell(std::optional<double> ms) { return ms ? Cell(format_ms(*ms), *ms) : Cell(); }

Cell bytes_cell(std::optional<double> bytes) {
  return bytes ? Cell((*bytes < 0 ? "-" : "") + format_bytes(std::abs(*bytes)), *bytes) : Cell();
}

Cell peak_cell(const Memory& memory) {
  Cell cell = bytes_cell(memory.peak_bytes);
  const auto needed = static_cast<double>(memory.needed_peak_bytes.value_or(memory.peak_bytes));
  if (cell.order > needed * 1.03) cell.text += format(" ({} needed)", format_bytes(needed));
  return cell;
}

Cell rate_cell(double per_s) { return {format_number(per_s) + "/s", per_s}; }

Cell share_cell(double fraction) { return {format("{:.1f}%", fraction * 100), fraction}; }

Cell number_cell(std::optional<double> value, int digits) {
  return value ? Cell(format("{:.{}g}", *value, digits), *value) : Cell();
}

Cell outcome_cell(bool succeeded, std::string_view yes, std::string_view no) {
  return {std::string(succeeded ? yes : no), succeeded ? Tone::good : Tone::bad};
}

bool is_rough(const Latency& latency, const std::string& percent) {
  return std::ranges::count(latency.rough_percentiles, percent) != 0;
}

Cell percentile_cell(const Latency& latency, const std::string& percent) {
  Cell cell = time_cell(find_named(latency.percentiles_ms, percent));
  if (is_rough(latency, percent)) cell.text.insert(0, "~");
  return cell;
}

Cell median_cell(const Latency& latency) {
  Cell cell = time_cell(latency.median_ms);
  if (const auto& interval = latency.median_interval_ms) {
    cell.text += format("  ({} to {})", format_ms_like(interval->low, latency.median_ms),
                        format_ms_like(interval->high, latency.median_ms));
  }
  return cell;
}

std::string describe_lack(const SubjectRecord& subject) {
  const std::string& lacks = subject.runtime.lacks_instructions;
  return lacks.empty() ? "" : format(" BUILT WITHOUT this processor's {}", lacks);
}

void add_subject(View& view, const SubjectRecord& subject, std::span<const TensorRecord> inputs) {
  // A function chooses its own arithmetic.
  const bool has_precision = subject.model.format != "python" || subject.settings.precision.effective;
  view.heading(format("{} on {}{}, {}, {}{}", subject.label, trim(subject.runtime.name + " " + subject.runtime.version),
                      describe_lack(subject), describe_device(subject),
                      count_of(subject.settings.threads.in_force(), "thread"),
                      has_precision ? format(", {}", to_string(subject.settings.precision.in_force())) : ""));
  if (subject.accelerator) view.fact("device", describe_accelerator(*subject.accelerator));
  if (subject.model.entry_is_a_choice && subject.label.find(":" + subject.model.entry) == std::string::npos)
    view.fact("entry", subject.model.entry);
  for (std::string& line : describe_tensors(inputs)) view.fact("input", std::move(line));
  if (!subject.state.empty()) {
    view.fact("state", subject.state == "keep" ? "kept from run to run, as in a stream"
                                               : "reset before each run, outside the clock");
  }
  if (subject.through_python) view.fact("python", "each run's time includes a call through Python");
  view.table(settings_table(subject), page);
}

}  // namespace inferometer
