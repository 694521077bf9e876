#pragma once

#include <utility>

#include "core/check_result.hpp"
#include "core/compare_result.hpp"
#include "core/records.hpp"

namespace inferometer {

struct EntryRecord {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

struct InspectResult {
  std::string path;
  std::string format;
  std::vector<std::pair<std::string, std::string>> files;  ///< Role and path.
  std::vector<std::string> runtimes;                       ///< The default first.
  std::vector<EntryRecord> entries;                        ///< The chosen one first.
  std::size_t embedded_cases = 0;
  std::vector<Notice> notices;
};

struct OptionRecord {
  std::string name;
  std::vector<std::string> values;
  std::string help;
  bool worth_tuning = false;
};

struct RuntimeRecord {
  std::string name;
  bool installed = false;
  std::string version;
  std::string library;
  std::vector<std::string> devices;            ///< Usable here.
  std::vector<std::string> supported_devices;  ///< Given a build and a machine that have them.
  std::vector<std::string> tried_devices;      ///< Those of them that the project has run on real hardware.
  std::vector<std::string> formats;
  std::vector<std::string> precisions;
  std::vector<OptionRecord> options;
  bool uses_cache = false;
};

struct RuntimesResult {
  std::vector<RuntimeRecord> runtimes;
  std::vector<Notice> notices;
};

struct InstanceRecord {
  std::string cpus;
  double load_ms = 0;
  Latency latency;
  std::size_t index = 0;
};

struct CaseLatency {
  std::string name;
  Latency latency;
};

struct RunResult {
  SubjectRecord subject;
  std::vector<TensorRecord> inputs;
  std::vector<TensorRecord> outputs;
  LoadRecord load;
  std::uint64_t warmup_runs = 0;
  double span_ms = 0;  ///< From the first process's start to the last one's end: what the interval speaks for.
  Latency latency;
  double runs_per_s = 0;  ///< Of all instances together.
  std::vector<CaseLatency> cases;
  std::vector<InstanceRecord> instances;  ///< If there are several.
  std::optional<Traffic> traffic;         ///< With --rate; `latency` then counts from each arrival.
  std::optional<double> joules_per_run;
  Memory memory;
  std::optional<CheckSummary> check;  ///< It may have failed, if the user did not ask for it.
  std::string steering;               ///< Which generated values decide how much work is done, if any do.
  std::vector<Notice> notices;
};

}  // namespace inferometer
