#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/samples.hpp"
#include "inferometer/error.hpp"
#include "inferometer/subject.hpp"
#include "inferometer/tensor.hpp"

// The parts that results share. Studies fill them in, and report/ renders them.

namespace inferometer {

struct Interval {
  double low = 0;
  double high = 0;
};

struct CoreKind {
  std::string kind;  ///< "big", "mid" or "little"; all alike are "big".
  std::string cpus;  ///< In the kernel's notation.
};

struct Host {
  std::string name;
  std::string kernel;
  std::string architecture;
  std::string cpu_model;
  int cpus = 0;
  int usable_cpus = 0;
  std::string governor;  ///< Empty where the kernel does not set the frequency.
  std::vector<CoreKind> core_kinds;
  std::string allowed_cpus;                      ///< "0-3"
  std::map<std::string, std::string> libraries;  ///< The digest of each that a worker had loaded, by its path.

  /// Adds those that it lacks. One that cannot be read has an empty digest.
  void add_libraries(std::span<const std::string> paths);
};

struct Failure {
  ErrorKind kind = ErrorKind::runtime;
  std::string message;
  std::vector<Notice> notices;  ///< Those that had come up before, and may explain it.
};

struct FileRecord {
  std::string role;
  std::string path;
  std::string digest;
};

template <class Value>
struct Setting {
  Value requested{};
  std::optional<Value> effective;  ///< Nothing if the runtime cannot tell.

  Value in_force() const { return effective.value_or(requested); }
};

struct SubjectRecord {
  std::string label;  ///< The model as the user named it, with any settings of its own.
  std::string format;
  std::vector<FileRecord> files;
  std::string entry;
  bool is_entry_a_choice = false;  ///< The user named it, or the model has others.
  std::string runtime;
  std::string runtime_version;
  std::string library;
  std::string device;
  Setting<int> threads;
  Setting<Precision> precision;
  Setting<std::string> cpus;
  std::map<std::string, Setting<std::string>> options;
  std::string state;  ///< "reset" or "keep"; empty for a model without state whose cases are no stream.
  std::string cache;
  std::optional<bool> cache_hit;  ///< In the first process.
  std::uint64_t cache_bytes = 0;  ///< Of the whole folder, afterwards.

  /// Otherwise its own threads, or a driver's, can be what keeps it waiting for a CPU.
  bool is_one_cpu_thread() const { return threads.requested == 1 && device == "cpu"; }
};

struct TensorRecord {
  TensorInfo info;
  std::string source;  ///< Of a fed input.
};

struct Percentile {
  double percent = 0;
  double ms = 0;
  bool rough = false;  ///< Too few runs lie beyond it.
};

/// Equal bins from the fastest run to `high_ms`; the last also holds everything slower.
struct Histogram {
  double high_ms = 0;
  std::vector<std::uint64_t> counts;
};

/// Consecutive runs.
struct Stretch {
  std::size_t process = 0;  ///< Of its first run.
  std::uint64_t runs = 0;
  double min_ms = 0;
  double mean_ms = 0;
  double max_ms = 0;
};

struct Latency {
  Timed timed = Timed::compute;
  std::uint64_t runs = 0;
  bool converged = false;
  double median_ms = 0;
  std::optional<Interval> median_interval_ms;  ///< Needs two processes.
  double mean_ms = 0;
  std::optional<double> stddev_ms;  ///< Needs two runs.
  double min_ms = 0;
  double max_ms = 0;
  std::vector<Percentile> percentiles;
  double median_launch_ms = 0;
  double mean_cpu_ms = 0;
  std::vector<double> process_medians_ms;
  Histogram histogram;
  std::vector<Stretch> series;  ///< All runs in order; empty for a part of a result, such as a case.
};

/// Medians over the processes.
struct LoadRecord {
  double total_ms = 0;  ///< The sum of the phases.
  std::vector<std::pair<std::string, double>> phases_ms;
  double first_run_ms = 0;
  double unload_ms = 0;
  /// The least and the most of any process: of each phase, "total", "first_run" and "unload".
  std::vector<std::pair<std::string, Interval>> ranges_ms;
  bool cold = false;
};

/// Resident memory, net of the harness.
struct Memory {
  std::uint64_t peak_bytes = 0;
  std::uint64_t steady_bytes = 0;
  std::uint64_t model_bytes = 0;  ///< The steady figure, net of the loaded runtime and of all its code too.
  /// What each step of loading and running added, leaving out the runtime's code.
  std::vector<std::pair<std::string, std::int64_t>> phases_bytes;
};

/// Requests that arrived at random, whether or not the model was free.
struct Traffic {
  double offered_per_s = 0;
  double achieved_per_s = 0;
  double utilisation = 0;      ///< The share of the instances' time that the offered rate needs.
  std::uint64_t unserved = 0;  ///< Still queued at the end.
  bool held = false;
  Latency service;
  Latency queue;
};

}  // namespace inferometer
