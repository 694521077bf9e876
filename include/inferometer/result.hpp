#pragma once

#include <chrono>
#include <filesystem>
#include <variant>

#include "inferometer/records/compare.hpp"
#include "inferometer/records/listings.hpp"
#include "inferometer/records/profile.hpp"

// Each struct here is what one command gives. `commands` names those that give it, and where it has `passed()`, that
// decides between the exit codes 0 and 1. Budgets have their say too.

namespace inferometer {

struct RunResult {
  static constexpr std::array commands{"run"};

  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  std::vector<TensorRecord> outputs;
  LoadRecord load;
  std::uint64_t warmup_runs = 0;
  double span_ms = 0;  ///< From the first process's start to the last one's end. The interval speaks for this time.
  Latency latency;
  double runs_per_s = 0;  ///< Of all instances together.
  Memory memory;
  ListedFigure<"energy", Unit::joules, "a run, of the whole CPU, rests included"> joules_per_run;
  std::vector<Notice> notices;

  FieldsBelow<Presence::added> added;
  NullableText steering;              ///< Which generated values decide how much work is done, if any do.
  double items_per_run = 1;           ///< The size of the batch, or its mean over the cases.
  std::optional<double> items_per_s;  ///< Of all instances together.
  std::vector<BudgetCheck> budgets;

  FieldsBelow<Presence::if_present> if_present;
  std::optional<GenerationRecord> generation;  ///< For a language model. `latency` is then of whole requests.
  std::vector<CaseLatency> cases;
  std::vector<InstanceRecord> instances;  ///< If there are several.
  std::optional<Traffic> traffic;         ///< With --rate. `latency` then counts from each arrival.
  std::optional<CheckSummary> check;      ///< It may have failed, if the user did not ask for it.

  bool passed() const { return !check || check->passed; }
};

/// A check that the user asked for failed, so `run` timed nothing.
struct UntimedResult {
  static constexpr std::array commands{"run"};

  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  CheckSummary check;
  std::vector<Notice> notices;

  static bool passed() { return false; }
};

struct CheckResult {
  static constexpr std::array commands{"check"};

  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  Inline<CheckSummary> summary;
  std::vector<Notice> notices;
  CaseLog cases;

  bool passed() const { return summary.passed; }
};

struct CompareResult {
  static constexpr std::array commands{"compare", "tune"};

  std::string conclusion;
  double margin = 0;
  std::optional<Gate> gate;
  double confidence = 0;  ///< Of each interval, so that all of them together hold at 95%.
  std::string statistic;  ///< What each ratio is of.
  std::vector<CompareEntry> entries;
  std::vector<Notice> notices;

  FieldsBelow<Presence::if_present> if_present;
  std::optional<std::size_t> best;  ///< In `tune`, an index into the entries.
  std::string command;              ///< In `tune`, the command that runs the best.
  std::string goal;                 ///< In `tune`, "latency" or "throughput".
  std::optional<std::size_t> sets;  ///< Of processes, in the ratios. The latencies may be of more.

  FieldsBelow<Presence::never> unsaved;
  std::chrono::nanoseconds measured{};  ///< In all, without loading.
};

struct ProfileResult {
  static constexpr std::array commands{"profile"};

  Inline<Profile> first;
  std::vector<Notice> notices;

  FieldsBelow<Presence::if_present> if_present;
  std::vector<OtherProfile> others;

  const Profile& profile(std::size_t index) const { return index == 0 ? first : others.at(index - 1).profile; }
};

struct CapacityResult {
  static constexpr std::array commands{"capacity"};

  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  std::size_t instances = 1;
  LatencyBound bound;
  double rate_per_s = 0;                ///< The highest rate that held, in a fresh process too; 0 if none did.
  std::optional<double> failing_per_s;  ///< The lowest rate above it that did not hold.
  double most_per_s = 0;                ///< Back to back, with no bound.
  std::vector<CapacityStep> steps;
  std::vector<Notice> notices;

  bool passed() const { return rate_per_s > 0; }
};

struct InspectResult {
  static constexpr std::array commands{"inspect"};

  std::string format;
  std::vector<FileRecord> files;
  std::vector<std::string> runtimes;              ///< The default first.
  std::optional<std::vector<TensorInfo>> inputs;  ///< Those of the chosen entry, if the files or a runtime tell.
  std::optional<std::vector<TensorInfo>> outputs;
  std::vector<ModelEntry> entries;  ///< The chosen one first.
  std::size_t embedded_cases = 0;
  std::vector<Notice> notices;

  FieldsBelow<Presence::added> added;
  std::string path;  ///< The model as the user named it.
};

struct RuntimesResult {
  static constexpr std::array commands{"runtimes"};

  std::vector<RuntimeRecord> runtimes;
  std::vector<Notice> notices;
};

struct SuiteResult {
  static constexpr std::array commands{"suite"};

  std::string out;  ///< The folder's absolute path.
  std::vector<SuiteJob> jobs;
  std::vector<Notice> notices;
};

struct ReportResult {
  static constexpr std::array commands{"report"};

  std::vector<Row> rows;
  std::vector<Notice> notices;
};

/// Any command can end so.
struct ErrorResult {
  static constexpr std::array commands{"error"};

  Failure error;
  std::vector<Notice> notices;  ///< Those that had come up before, and may explain the error.
};

/// One command's outcome. Every view shows this same record.
struct Result {
  using Body = std::variant<ErrorResult, RunResult, UntimedResult, CheckResult, CompareResult, ProfileResult,
                            CapacityResult, InspectResult, RuntimesResult, SuiteResult, ReportResult>;

  std::string command;
  std::string version;
  std::string started;  ///< In UTC, such as "2026-03-01T09:30:00Z".
  Host host;
  Body body;
  Named<std::string> tags;  ///< Those of --tag.
  /// The options that chose the data, the pace or the build, which the other fields do not tell: {"pause", "20ms"}.
  Named<std::string> work;

  /// The body, or null if it is of another type.
  template <class Type>
  const Type* as() const {
    return std::get_if<Type>(&body);
  }
  const std::vector<Notice>& notices() const;
  /// What the program exits with.
  int exit_code() const;
  /// What `--json` writes.
  std::string json() const;
  /// What the program prints, without the notices.
  std::string text() const;
};

/// Reads what `--json` wrote. Throws a file error for what is not a result, or is one of a later format.
Result read_result(const std::filesystem::path& file);

}  // namespace inferometer
