#pragma once

#include "inferometer/records/timing.hpp"
#include "measure/timing_loop.hpp"
#include "runtime/cuda_device.hpp"
#include "workload/generation.hpp"

// The worker first sends its build's stamp. Then the parent sends a Call and its arguments, and the worker answers
// with an optional WorkerFailure and, if there was none, the reply. All are in the form of core/codec.hpp.

namespace inferometer {

/// The argument that makes the program a worker, speaking on stdin and stdout.
inline constexpr std::string_view worker_flag = "--worker";

/// The release, and a hash of the headers that declare the messages.
std::string_view worker_stamp();

/// A worker reports at least this often, plus one run, which lets the parent enforce a timeout for each run.
inline constexpr Nanoseconds longest_block = std::chrono::milliseconds(500);

enum class Call : std::uint8_t {
  probe,         ///< runtime name, library -> LibraryFacts
  load,          ///< LoadOrder -> Signature
  hold,          ///< HoldOptions, and the tensors of each case -> whether each run copies to or from a device
  run,           ///< an InstanceRequest for each instance -> a Block for each that ran
  serve,         ///< Arrivals -> a Block for each instance
  read_outputs,  ///< -> tensors
  list_outputs,  ///< -> OutputFacts
  list_layers,   ///< -> Layers
  read_layer,    ///< name -> optional tensor
  signature,     ///< -> Signature
  plan,          ///< GenerationSize -> true
  next_logits,   ///< optional token -> Logits
  tokenize,      ///< text -> tokens
  detokenize,    ///< tokens -> text
  end_profile,   ///< -> ProfiledRuns
  health,        ///< -> Health
  status,        ///< -> Status
  memory,        ///< -> Memory
  unload,        ///< -> how long it took
};

struct LoadOrder {
  Subject subject;
  std::vector<std::vector<int>> cpus;  ///< The CPUs of each instance. An empty list leaves it the parent's.
  Instruments instruments;
  bool bind = false;
  std::vector<std::string> carries;              ///< As for --carry.
  std::optional<std::vector<fs::path>> uncache;  ///< Drops these and the model's files from the page cache first.
  std::optional<Description> description;
  std::optional<GenerationSize> generation;  ///< If it is to generate. With no new tokens, a `plan` is to follow.
  bool is_lean = false;          ///< The allocator gives large blocks back at once, so that the peak has no luck in it.
  bool outlives_thread = false;  ///< The worker goes on when the thread that started it ends.
};

/// What a target does besides replacing the cases that it holds.
struct HoldOptions {
  std::optional<Step> staged;  ///< This step is set up at once, outside the clock.
  bool shapes_change = false;  ///< Shapes will differ from run to run. Only a target's first `hold` reads this.
};

/// What one instance is to run.
struct InstanceRequest {
  BlockRequest request;  ///< With a `max_runs` of 0, the instance stays idle.
  std::vector<Step> steps;
};

struct Signature {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<std::string> entries;
  Unknowns unknowns;
  bool keeps_state = false;
  std::optional<CudaFacts> cuda;
  bool shows_layers = false;
};

struct OutputFacts {
  TensorInfo info;  ///< With the last run's shape.
  std::uint64_t nans = 0;
};

/// Read before and after the timed runs, to find leaks and slow denormal numbers.
struct Health {
  std::int64_t allocated_bytes = 0;
  bool met_denormals = false;  ///< On the calling thread, since the inputs were set.
};

struct InstanceStatus {
  std::vector<int> cpus;
  Nanoseconds load_time{};
};

/// With several instances, the phases and the settings are read from the first one.
struct Status {
  std::vector<LoadPhase> phases;
  std::vector<Notice> notices;
  ReadBack read_back;
  std::vector<InstanceStatus> instances;
  double still_cached = 0;  ///< The share of `uncache` that stayed, or of the model's files if that is more.
  std::vector<fs::path> runtime_files;  ///< All that loading and running has mapped.
  std::vector<std::string> libraries;   ///< All that the process has loaded but the model's own, as they were named.
};

struct WorkerFailure {
  ErrorKind kind = ErrorKind::runtime;
  std::string message;
  std::vector<Notice> notices;  ///< Those that had come up before, and may explain it.
};

}  // namespace inferometer
