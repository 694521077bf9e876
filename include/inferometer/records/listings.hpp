#pragma once

#include "inferometer/records/compare.hpp"

// These records are the items of results that list things: a model's entries, runtimes, jobs, and other results.

namespace inferometer {

struct ModelEntry {
  NullableText name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

struct RuntimeOption {
  std::string name;
  std::vector<std::string> values;
  std::string default_;
  std::string help;
  bool worth_tuning = false;
};

/// What `runtimes install PACKAGE==VERSION` put beside the pinned release.
struct RuntimeRelease {
  std::string package;  ///< The runtime's name, or that of its build for CUDA.
  std::string version;
  std::string folder;
};

struct RuntimeRecord {
  std::string name;
  bool installed = false;
  NullableText version;
  NullableText library;
  std::vector<std::string> devices;            ///< Those that can be used here.
  std::vector<std::string> supported_devices;  ///< Those that the adapter drives, given a build and a machine.
  std::vector<std::string> tried_devices;      ///< Those of them that the project has run on real hardware.
  std::vector<std::string> formats;
  std::vector<std::string> precisions;
  bool uses_cache = false;
  std::vector<RuntimeOption> options;

  FieldsBelow<Presence::added> added;
  bool in_python = false;  ///< Its worker is a Python process.
  std::vector<RuntimeRelease> releases;

  FieldsBelow<Presence::if_present> if_present;
  std::string cuda_library;  ///< A second build, which --device cuda takes.
};

/// How a command ended. A result is `missing` if it cannot be read.
enum class JobStatus { done, failed, undecided, error, missing };
constexpr auto value_names(JobStatus /*tag*/) { return std::array{"done", "failed", "undecided", "error", "missing"}; }

struct SuiteJob {
  std::string name;
  std::string command;
  JobStatus status = JobStatus::done;
  int exit_code = 0;
  std::string result;  ///< A file's name in the suite's folder.
  bool reused = false;

  FieldsBelow<Presence::added> added;
  std::string summary;  ///< One line: the job's main figure, its conclusion or its error.
};

/// One subject of any result, as a row of one table. A column that does not apply is empty.
struct Row {
  NullableText result;
  NullableText command;
  JobStatus status = JobStatus::done;
  NullableText subject;
  NullableText runtime;
  NullableText runtime_version;
  NullableText device;
  std::optional<int> threads;
  std::optional<Precision> precision;
  std::optional<Timed> timed;
  std::optional<std::uint64_t> runs;
  std::optional<double> median_ms;
  std::optional<double> median_low_ms;
  std::optional<double> median_high_ms;
  std::optional<double> mean_ms;
  std::optional<double> p90_ms;
  std::optional<double> p99_ms;
  std::optional<double> runs_per_s;
  std::optional<double> offered_per_s;
  std::optional<double> rate_per_s;
  std::optional<double> load_ms;
  std::optional<double> first_run_ms;
  std::optional<std::uint64_t> peak_bytes;
  std::optional<double> top1;
  NullableText baseline;
  std::optional<double> ratio;
  std::optional<double> ratio_low;
  std::optional<double> ratio_high;
  std::optional<Speed> speed;
  std::optional<Agreement> agreement;
  std::optional<Gate> gate;
  NullableText stage;
  std::optional<bool> best;
  NullableText finding;
  std::optional<std::vector<std::string>> notices;  ///< Their codes.
  NullableText error;
  NullableText host;
  NullableText cpu_model;
  NullableText started;
  NullableText file;

  FieldsBelow<Presence::added> added;
  std::optional<double> first_token_ms;
  std::optional<double> per_token_ms;
  std::optional<double> tokens_per_s;
  std::optional<double> kl;
  NullableText first_divergent;
  NullableText largest_jump;
  NullableText model;     ///< The subject's label with its whole path, and without the REF of a git:REF:PATH.
  NullableText job;       ///< Its name in a suite.
  NullableText shapes;    ///< Of the inputs: "1x32, 1x32".
  NullableText settings;  ///< Whatever else sets the work apart, such as "xnnpack=off, cold".
  std::optional<std::size_t> instances;
  std::optional<double> items_per_s;
  std::optional<BudgetVerdict> budget;  ///< The worst, if there are several.
  Named<std::string> tags;
};

}  // namespace inferometer
