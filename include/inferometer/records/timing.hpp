#pragma once

#include <cstdint>

#include "inferometer/records/fields.hpp"

// These records hold times and memory. A field's name ends in its unit.

namespace inferometer {

enum class Timed {
  compute,     ///< Inputs are in place, and the time is from launch until the device has finished.
  end_to_end,  ///< Copying in and copying out are timed too.
};
constexpr auto value_names(Timed /*tag*/) { return std::array{"compute", "end-to-end"}; }

struct Interval {
  double low = 0;
  double high = 0;
};

/// The bins are equally wide, from the fastest run to `high_ms`. The last also holds all slower runs.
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
  std::size_t processes = 0;
  bool converged = false;
  double median_ms = 0;
  std::optional<Interval> median_interval_ms;  ///< It needs two processes.
  double mean_ms = 0;
  std::optional<double> stddev_ms;  ///< It needs two runs.
  double min_ms = 0;
  double max_ms = 0;
  Named<double> percentiles_ms;                ///< By "10", "50", "90", "95", "99" and "99.9".
  std::vector<std::string> rough_percentiles;  ///< Those with too few runs beyond them.
  double median_launch_ms = 0;
  double mean_cpu_ms = 0;
  std::vector<double> process_medians_ms;
  Histogram histogram;

  FieldsBelow<Presence::if_present> if_present;
  std::vector<Stretch> series;             ///< All runs in order. A part of a result, such as a case, has none.
  std::optional<double> median_device_ms;  ///< Between CUDA events before and after the launch.
  std::optional<double> mean_waiting_ms;  ///< On a busy machine, the part of the mean that was spent waiting for a CPU.
};

/// A language model's requests. `prompt_tokens`, `tokens` and the texts are those of the first case.
struct GenerationRecord {
  std::int64_t prompt_tokens = 0;  ///< Of the first case; 0 for an encoder that takes no tokens.
  std::int64_t shortest_prompt = 0;
  std::int64_t longest_prompt = 0;
  std::int64_t new_tokens = 0;
  Latency first_token;                 ///< From the start of a request, so it includes any encoder and the prefill.
  std::optional<Latency> per_token;    ///< Of each later token, if there are any.
  std::optional<double> tokens_per_s;  ///< Of the later tokens.
  std::vector<std::int64_t> tokens;    ///< The new ones.
  std::int64_t least_depth = 0;        ///< How many tokens the decoder has read, in the step that has read fewest.
  std::int64_t most_depth = 0;
  bool has_encoder = false;
  NullableText cache_precision;
  NullableText logits_for;  ///< "all" positions of the prompt, or the "last".
  NullableText prompt_text;
  NullableText text;
};

/// Each time is a median over the processes.
struct LoadRecord {
  double total_ms = 0;  ///< The sum of the phases.
  Named<double> phases_ms;
  double first_run_ms = 0;
  double unload_ms = 0;
  Named<Interval> ranges_ms;  ///< The least and most of any process: of each phase, "total", "first_run" and "unload".
  bool cold = false;
};

/// Resident memory, net of the harness.
struct Memory {
  std::uint64_t peak_bytes = 0;
  std::uint64_t steady_bytes = 0;
  std::uint64_t model_bytes = 0;     ///< The steady figure, net of the loaded runtime and of all its code too.
  Named<std::int64_t> phases_bytes;  ///< What each step of loading and running added, without the runtime's code.

  FieldsBelow<Presence::if_present> if_present;
  std::optional<std::uint64_t> device_bytes;  ///< What the process held on its GPU after the runs, by NVML.
  /// The peak if the allocator gives large blocks back as soon as they are freed. Only a budget has it measured.
  std::optional<std::uint64_t> needed_peak_bytes;
};

struct CaseLatency {
  std::string name;
  Latency latency;

  FieldsBelow<Presence::added> added;
  NullableText shapes;  ///< Of its inputs: "1x32, 1x32".
};

struct InstanceRecord {
  std::size_t instance = 0;
  std::string cpus;
  double load_ms = 0;
  Latency latency;
};

/// Requests arrived at random, whether or not the model was free.
struct Traffic {
  double offered_per_s = 0;
  double achieved_per_s = 0;
  double utilisation = 0;      ///< The share of the instances' time that the offered rate needs.
  std::uint64_t unserved = 0;  ///< Requests that were still queued at the end.
  bool held = false;
  Latency service;
  Latency queue;
};

/// Such as "p99=50ms".
struct LatencyBound {
  double percent = 0;
  double ms = 0;
};

struct CapacityStep {
  Inline<Traffic> traffic;  ///< Here `held` means that the bound held too.
  bool kept_up = false;     ///< The rate held, whether or not the bound did.
  double percentile_ms = 0;
  Latency latency;  ///< From each arrival.

  FieldsBelow<Presence::added> added;
  bool confirms = false;  ///< The step tried the answer again, in a fresh process.
};

}  // namespace inferometer
