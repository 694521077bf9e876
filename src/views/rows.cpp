#include "views/rows.hpp"

#include <algorithm>
#include <set>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "job/subject.hpp"
#include "result/budgets.hpp"
#include "result/outcome.hpp"
#include "views/history/identity.hpp"
#include "views/results/results.hpp"
#include "views/results/wording.hpp"

namespace inferometer {
namespace {

/// Shorter numbers are smaller.
bool is_smaller(const std::string& one, const std::string& other) {
  return std::pair(one.size(), one) < std::pair(other.size(), other);
}

/// A comparison takes the folder that its models share off their labels.
std::string with_whole_path(const SubjectRecord& subject) {
  if (subject.model.files.empty() || !subject.model.commit.empty()) return subject.label;
  const std::string& path = subject.model.files[0].path;
  const std::string name = subject.label.substr(0, subject.label.find_first_of("@:"));
  const std::size_t start = path.starts_with(name) ? std::string::npos : path.rfind("/" + name);
  std::string whole = start == std::string::npos ? subject.label : path.substr(0, start + 1) + subject.label;
  return whole.starts_with("./") ? whole.substr(2) : whole;
}

/// Several commits of one file in one comparison are several subjects.
void tell_commits_apart(std::vector<Row>& rows) {
  const std::vector<Row> before = rows;
  for (Row& row : rows) {
    const auto is_namesake = [&](const Row& other) {
      return other.model == row.model && other.subject != row.subject &&
             (other.speed == Speed::baseline) == (row.speed == Speed::baseline);
    };
    if (std::ranges::any_of(before, is_namesake)) row.model = row.subject;
  }
}

void add_setting(Row& row, const std::string& words) { row.settings += (row.settings.empty() ? "" : ", ") + words; }

void put(Row& row, const std::vector<TensorRecord>& inputs) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const TensorRecord& input : inputs) shapes.push_back(input.info.shape);
  row.shapes = describe_shapes(shapes);
}

/// The inputs of one case do not speak for cases of other shapes.
void put_cases(Row& row, const auto& cases) {
  std::set<std::string> shapes;
  for (const auto& each : cases) shapes.insert(each.shapes);
  if (shapes.size() > 1)
    row.shapes = format("{} shapes from {} to {}", shapes.size(), *std::ranges::min_element(shapes, is_smaller),
                        *std::ranges::max_element(shapes, is_smaller));
}

void put(Row& row, const SubjectRecord& subject) {
  row.model = without_reference(with_whole_path(subject));
  row.instances = subject.instances;
  if (subject.model.entry_is_a_choice) add_setting(row, "entry=" + subject.model.entry);
  if (subject.state == "keep") add_setting(row, "state=keep");
  for (const auto& [name, option] : subject.settings.options) {
    if (!option.requested.empty() && !is_usual_option(subject.runtime.name, name, option.requested))
      add_setting(row, format("{}={}", name, option.requested));
  }
  row.subject = subject.label;
  row.runtime = subject.runtime.name;
  row.runtime_version = subject.runtime.version;
  row.device = subject.device;
  row.threads = subject.settings.threads.in_force();
  row.precision = subject.settings.precision.in_force();
}

void put(Row& row, const Latency& latency, const LoadRecord& load, const Memory& memory) {
  row.timed = latency.timed;
  row.runs = latency.runs;
  row.median_ms = latency.median_ms;
  row.mean_ms = latency.mean_ms;
  if (const auto& interval = latency.median_interval_ms) {
    row.median_low_ms = interval->low;
    row.median_high_ms = interval->high;
  }
  row.p90_ms = find_named(latency.percentiles_ms, "90");
  row.p99_ms = find_named(latency.percentiles_ms, "99");
  row.peak_bytes = memory.peak_bytes;
  if (load.phases_ms.empty()) return;  // an entry of an earlier release has none
  if (load.cold) add_setting(row, "cold");
  row.load_ms = load.total_ms;
  row.first_run_ms = load.first_run_ms;
}

void put(Row& row, const CheckSummary& check) {
  row.finding = finding(check);
  if (check.top1) row.top1 = check.top1->fraction();
}

void put(Row& row, const GenerationRecord& generation) {
  add_setting(row, count_of(generation.new_tokens, "new token"));
  row.first_token_ms = generation.first_token.median_ms;
  if (generation.per_token) row.per_token_ms = generation.per_token->median_ms;
  row.tokens_per_s = generation.tokens_per_s;
}

void put(Row& row, const RunResult& run) {
  if (run.generation) put(row, *run.generation);
  if (run.check) put(row, *run.check);
  put(row, run.latency, run.load, run.memory);
  put_cases(row, run.cases);
  row.runs_per_s = run.runs_per_s;
  row.items_per_s = run.items_per_s;
  row.budget = verdict_of(run.budgets);
  if (!run.instances.empty()) row.instances = std::max(run.instances.size(), run.subject.instances);
  if (run.traffic) row.offered_per_s = run.traffic->offered_per_s;
}

void put(Row& row, const CompareEntry& entry) {
  row.stage = entry.stage;
  if (entry.error) {
    row.error = entry.error->message;
    return;
  }
  put(row, entry.latency, entry.load, entry.memory);
  if (entry.top1) row.top1 = entry.top1->fraction();
  if (entry.generation) put(row, *entry.generation);
  row.items_per_s = entry.items_per_s;
  row.budget = verdict_of(entry.budgets);
  row.kl = entry.agreement.kl;
  row.ratio = shown_ratio(entry);
  if (const auto& interval = entry.ratio_interval; interval && row.ratio) {
    row.ratio_low = interval->low;
    row.ratio_high = interval->high;
  }
  row.speed = entry.speed;
  row.agreement = entry.agreement.verdict;
  row.gate = entry.gate;
  row.first_divergent = entry.first_divergent;
  row.largest_jump = entry.largest_jump;
}

void put(Row& row, const UntimedResult& run) { put(row, run.check); }
void put(Row& row, const CheckResult& check) { put(row, check.summary); }

void put(Row& row, const CapacityResult& capacity) {
  row.rate_per_s = capacity.rate_per_s;
  row.instances = capacity.instances;
  add_setting(row, describe_bound(capacity.bound));
}

void put(Row& row, const ErrorResult& failed) { row.error = failed.error.message; }

void put(Row& row, const InspectResult& model) {
  if (!model.files.empty()) row.subject = model.files[0].path;
}

Row row_with(Row row, const auto& record) {
  if constexpr (requires { record.subject; }) put(row, record.subject);
  if constexpr (requires { record.subject; }) put(row, record.inputs);
  if constexpr (requires { put(row, record); }) put(row, record);
  if constexpr (requires { finding(record); }) row.finding = finding(record);
  if constexpr (requires { record.subject; }) {
    if (const std::string lack = describe_lack(record.subject); !lack.empty())
      row.finding = format("on a runtime{}; {}", lack, std::string(row.finding));
    if (const std::string places = describe_device(record.subject); places != record.subject.device)
      row.finding = format("on {}; {}", places, std::string(row.finding));
  }
  return row;
}

}  // namespace

std::vector<Row> rows_of(const Result& result, const std::string& name, const std::string& file) {
  Row common{.result = name,
             .command = result.command,
             .status = status_of(exit_code_of(result)),
             .notices = std::vector<std::string>(),
             .host = result.host.name,
             .cpu_model = cpu_name(result.host),
             .started = result.started,
             .file = file,
             .tags = result.tags};
  for (const Notice& notice : result.notices()) {
    if (std::ranges::count(*common.notices, notice.code) == 0) common.notices->push_back(notice.code);
  }
  for (const std::string& option : describe_tags(result.work)) add_setting(common, option);
  std::vector<Row> rows;
  if (const auto* comparison = result.as<CompareResult>()) {
    for (const CompareEntry& entry : comparison->entries) {
      Row& row = rows.emplace_back(row_with(common, entry));
      // A baseline has no ratios of its own, so another entry tells of its cases.
      const auto has_cases = [&](const CompareEntry& each) {
        return each.baseline == entry.baseline && !each.cases.empty();
      };
      if (const auto other = std::ranges::find_if(comparison->entries, has_cases); other != comparison->entries.end())
        put_cases(row, other->cases);
      row.baseline = comparison->entries[entry.baseline].subject.label;
      if (comparison->best) row.best = comparison->best == rows.size() - 1;
    }
    tell_commits_apart(rows);
  } else if (const auto* profiles = result.as<ProfileResult>()) {
    for (std::size_t i = 0; i <= profiles->others.size(); ++i) rows.push_back(row_with(common, profiles->profile(i)));
  } else {
    rows.push_back(std::visit([&](const auto& body) { return row_with(common, body); }, result.body));
  }
  return rows;
}

std::string summary_of(const Result& result) {
  const std::vector<Row> rows = rows_of(result, "", "");
  for (const Row& row : rows) {
    if (!row.error.empty() && !row.best) return first_line(row.error);
  }
  if (const auto* comparison = result.as<CompareResult>()) return first_line(comparison->conclusion);
  return rows[0].median_ms ? format("median {}, {}", format_ms(*rows[0].median_ms), rows[0].finding)
                           : std::string(rows[0].finding);
}

}  // namespace inferometer
