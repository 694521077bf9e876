#pragma once

// Runs whole studies on fake targets and a scripted clock. Nothing waits, and every result is the same each time.

#include <algorithm>
#include <functional>
#include <set>

#include <doctest/doctest.h>

#include "core/units.hpp"
#include "inferometer/result.hpp"

namespace inferometer::fake {

/// The run that a script is asked about.
struct Run {
  const Subject& subject;
  std::size_t process;   ///< From 1, among the processes of this script. In `compare`, the first is not timed.
  std::uint64_t number;  ///< From 1 in each process, with the first run and the warm-up.
  float input;
  bool flushes_denormals;
  double now_ms;
  const Tensor& last_tensor;  ///< Of the first case that is held. For a decoder, any tokens that are forced on it.
};

using PerRun = std::function<double(const Run&)>;

inline PerRun always(double value) {
  return [=](const Run&) { return value; };
}

/// Every `period`th run takes `slow_ms`, and the others `usual_ms`.
inline PerRun slow_every(std::uint64_t period, double usual_ms, double slow_ms) {
  return [=](const Run& run) { return run.number % period == 0 ? slow_ms : usual_ms; };
}

/// The processes take these values in turn.
inline PerRun by_process(const std::vector<double>& values) {
  return [=](const Run& run) { return values[(run.process - 1) % values.size()]; };
}

/// The value is 0 in the processes before this one, and 1 from then on.
inline PerRun from_process(std::size_t first) {
  return [=](const Run& run) { return run.process >= first ? 1 : 0; };
}

/// How a model behaves. It takes one float, and gives that plus `output_offset`.
struct Script {
  PerRun ms;  ///< It may throw an Error, which stands for a fault of the runtime.
  PerRun output_offset = always(0);
  PerRun waiting_ms = always(0);  ///< The machine keeps a run from its CPU for this long, on top of `ms`.
  PerRun allocated_bytes = always(0);
  double load_ms = 1;
  bool spins = false;  ///< It keeps a CPU busy between runs.
  bool meets_denormals = false;
  PerRun token_ms = always(0);  ///< Of each later token. `ms` is then the time to the first.
  std::vector<float> logits{1, 0};
  std::string lacks_instructions;
};

/// The options of the command line, by their names there, and the size of the machine.
struct Options {
  std::optional<Nanoseconds> time;
  std::optional<std::uint64_t> runs;
  std::optional<std::uint64_t> warmup;
  std::optional<std::size_t> processes;
  Nanoseconds pause{};
  std::optional<double> rate;
  std::size_t instances = 1;
  double margin = 0.02;
  bool gate = false;
  std::vector<float> cases;  ///< The input of each.
  /// The subjects have ONNX Runtime's options. By default all that `tune` would vary are set, which leaves it none.
  std::map<std::string, std::string> options{{"optimization", "all"}, {"spinning", "on"}};
  int cpus = 1;
  std::optional<std::int64_t> new_tokens;  ///< If set, the subjects are decoders.
  std::vector<std::string> require;        ///< Only budgets.
  bool is_stream = false;
  std::uint64_t seed = 1;  ///< Of the order of turns.
};

// The subjects are labelled A, B, C and so on.
RunResult run(const Script& script, const Options& options = {});
CompareResult compare(const std::vector<Script>& scripts, const Options& options = {});
CompareResult tune(const std::vector<Script>& scripts, const Options& options = {});
/// Here the subjects take a batch of any size.
CompareResult tune_throughput(const std::vector<Script>& scripts, const Options& options = {});
CapacityResult capacity(const Script& script, LatencyBound bound, const Options& options = {});

/// How many timed runs the last study made, by subject and then by case.
const std::map<std::string, std::map<std::string, std::size_t>>& timed_runs();

/// Allows only for rounding.
inline doctest::Approx exactly(double value) { return doctest::Approx(value).epsilon(1e-6).scale(1e-6); }
inline doctest::Approx within(double share, double value) { return doctest::Approx(value).epsilon(share).scale(0); }

/// The codes of the notices, in order and separated by spaces.
std::string codes(const std::vector<Notice>& notices);

}  // namespace inferometer::fake

/// Shows the text if it lacks the words.
#define CHECK_SAYS(text, words) CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(words))
