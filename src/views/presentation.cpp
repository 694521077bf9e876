#include "views/presentation.hpp"

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "views/rows.hpp"

namespace inferometer {
namespace {

/// Beyond this many, results have only their rows, so that the page stays small enough to open.
constexpr std::size_t most_parts = 200;

bool holds_many(const Result& result) {
  return result.as<SuiteResult>() != nullptr || result.as<ReportResult>() != nullptr;
}

/// A suite's results lie beside its own file even if the folder was moved. Otherwise they are where it says.
fs::path results_folder(const SuiteResult& suite, const fs::path& file) {
  const bool is_beside = !file.empty() && std::ranges::any_of(suite.jobs, [&](const SuiteJob& job) {
    std::error_code ignored;
    return fs::is_regular_file(file.parent_path() / job.result, ignored);
  });
  return is_beside ? file.parent_path() : fs::path(suite.out);
}

/// A history may keep each day's or each commit's results in a folder of their own.
constexpr int deepest_history = 3;

/// A suite's folder counts as its one file, which lists the others.
void find_results(const fs::path& folder, int depth, std::vector<fs::path>& files) {
  if (fs::exists(folder / "suite.json")) return files.push_back(folder / "suite.json");
  for (const fs::path& path : find_files(folder, "*")) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && lower_case(path.extension().string()) == ".json") files.push_back(path);
    if (fs::is_directory(path, ignored) && depth < deepest_history) find_results(path, depth + 1, files);
  }
}

/// Gathers results, each file once, and keeps of each only what the views show.
class Gathering {
 public:
  /// `prefix` tells the jobs of one suite from another's.
  void add(const Result& result, const fs::path& file, const std::string& prefix) {
    if (!is_new(file)) return;
    if (!holds_many(result)) return add_result(result, file, file);
    for (const Notice& notice : result.notices()) add_notice(notices_, notice);
    if (const auto* report = result.as<ReportResult>()) return add_rows(report->rows);
    const SuiteResult& suite = *result.as<SuiteResult>();
    const fs::path folder = results_folder(suite, file);
    for (const SuiteJob& job : suite.jobs) add_job(job, folder, prefix + job.name);
  }

  /// In a folder, a file that cannot be read costs only its row, and other programs' files and reports are passed over.
  void add_found(const fs::path& file) try {
    const MappedFile mapped(file);
    if (!mapped.bytes().empty() && as_text(mapped.bytes()).find("\"inferometer.") == std::string_view::npos)
      return add_notice(notices_, {"not_a_result", format("{} is not a result, so it is left out.", file.string())});
    const Result result = read_result(file);
    if (result.command != "report") add(result, file, (file.parent_path() / "").string());
  } catch (const Error& error) {
    add_rows({{.result = file.string(), .status = JobStatus::missing, .error = error.what()}});
  }

  bool empty() const { return rows_.empty(); }

  Presentation finish(const std::string& over) && {
    View view = overview_of(rows_, row_parts_, over);
    if (results_ > parts_.size())
      view.remark(
          format("The page has the details of {} results; report FILE gives those of any other.", parts_.size()));
    if (std::ranges::count(notices_, "suite_unfinished", &Notice::code) != 0) {
      view.verdict = "Unfinished";
      view.conclusion = "So far: " + lower_case(view.conclusion);
      view.tone = std::max(view.tone, Tone::unsure);
    }
    view.parts = std::move(parts_);
    view.notices = std::move(notices_);
    return {std::move(view), std::move(rows_)};
  }

 private:
  bool is_new(const fs::path& file) {
    std::error_code ignored;
    return file.empty() || seen_.insert(fs::weakly_canonical(fs::absolute(file), ignored).string()).second;
  }

  void add_rows(const std::vector<Row>& rows, std::optional<std::size_t> part = {}) {
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    row_parts_.resize(rows_.size(), part);
  }

  void add_result(const Result& result, const std::string& name, const fs::path& file) {
    const bool has_part = ++results_ <= most_parts;
    add_rows(rows_of(result, name, file), has_part ? std::optional(parts_.size()) : std::nullopt);
    if (has_part) parts_.emplace_back(view_of(result)).title = name;
  }

  /// A result that is lost costs only its row.
  void add_job(const SuiteJob& job, const fs::path& folder, const std::string& name) try {
    if (job.result.empty() || job.result != fs::path(job.result).filename())
      fail(ErrorKind::file, "expected the name of a file in the suite's folder, found '{}'", job.result);
    const fs::path file = folder / job.result;
    if (!is_new(file)) return;
    const Result result = read_result(file);
    if (holds_many(result))
      fail(ErrorKind::file, "{}: expected the result of one job, found a {}", file.string(), result.command);
    const std::size_t first = rows_.size();
    add_result(result, name, file);
    for (Row& row : std::span(rows_).subspan(first)) row.job = job.name;
  } catch (const Error& error) {
    add_rows({{.result = name,
               .command = job.command,
               .status = JobStatus::missing,
               .error = error.what(),
               .job = job.name}});
  }

  std::vector<Row> rows_;
  std::vector<std::optional<std::size_t>> row_parts_;
  std::vector<View> parts_;
  std::vector<Notice> notices_;
  std::set<std::string> seen_;
  std::size_t results_ = 0;
};

}  // namespace

Presentation present(const Result& result, const fs::path& file) {
  if (!holds_many(result)) return {view_of(result), rows_of(result, file, file), result};
  Gathering gathering;
  gathering.add(result, file, "");
  return std::move(gathering).finish("");
}

Presentation present_saved(std::span<const std::string> paths, const std::string& over) {
  Gathering gathering;
  for (const fs::path path : paths) {
    std::error_code ignored;
    const fs::path file = fs::exists(path / "suite.json", ignored) ? path / "suite.json" : path;
    if (fs::is_directory(file)) {
      std::vector<fs::path> found;
      find_results(file, 1, found);
      for (const fs::path& each : found) gathering.add_found(each);
      if (found.empty() || gathering.empty())
        fail(ErrorKind::file, "the folder {} has no results. Save them there with --json, or with a suite's --out",
             file.string());
      continue;
    }
    const Result result = read_result(file);
    if (paths.size() == 1 && over.empty()) return present(result, file);
    gathering.add(result, file, paths.size() == 1 ? "" : (file.parent_path() / "").string());
  }
  return std::move(gathering).finish(over);
}

bool is_saved_result(const fs::path& file) try { return read_result(file).command != "report"; } catch (const Error&) {
  return false;
}

}  // namespace inferometer
