#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/operator_time.hpp"
#include "core/settings.hpp"
#include "inferometer/records/accelerator.hpp"
#include "models/model.hpp"
#include "runtime/graph_call.hpp"
#include "runtime/layer_tap.hpp"
#include "runtime/load_log.hpp"

// The seam between the product and the vendors. An adapter translates calls. It never prints, generates data or
// computes statistics. It throws Error: `runtime` with the vendor's words when a vendor call fails, `unavailable` for
// what this build or machine lacks, `file` for a model that it can tell will not run.

namespace inferometer {

struct NumberRange {
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  bool whole = true;
};

/// One of a runtime's own settings, as given with --option.
struct OptionSpec {
  std::string name;
  std::vector<std::string> values;  ///< The words that it takes, the default first. `tune` tries only these.
  std::string help;
  bool worth_tuning = false;
  std::optional<NumberRange> number;  ///< It also takes these numbers.
  bool takes_path = false;            ///< Any other value names a file that the runtime reads.
  bool is_installed = false;          ///< That file belongs to the machine that measures, as a library does.
  bool takes_text = false;            ///< Any other value reaches the runtime as it is, to be checked there.
};

struct DeviceSpec {
  std::string name;                ///< The kind: "cpu", "cuda", ...
  bool tried_on_hardware = false;  ///< False if it has run only on an emulator, or never.
};

/// A runtime as data. Errors, help, the docs' table and `runtimes` all read it, and subjects are checked against it.
struct RuntimeSpec {
  std::string name;
  std::vector<std::string> formats;
  std::vector<DeviceSpec> devices;
  std::vector<Precision> precisions;
  std::vector<OptionSpec> options;
  std::vector<std::string> parts;  ///< Roles of files that the runtime takes beside the format's own.
  bool uses_cache = false;
  std::string library;             ///< A shell pattern for the main library, from the root of the unpacked wheel.
  std::string cuda_package;        ///< What `runtimes install` calls its build for CUDA, if that is another one.
  std::vector<std::string> dumps;  ///< The kinds of `Instruments::dumps`.
  /// It keeps threads for the whole process, on the cores of its first session. So instances cannot have their own.
  bool pools_threads = false;
  /// It takes this runtime's place as the default for a model that only its own `check_model` accepts.
  std::string stands_in_for;
  bool in_python = false;  ///< Its worker is a Python process. `library` is then a file of its package, if it has one.
  bool opens_decoders = false;  ///< Each of its sessions is a Decoder, so it needs no help to generate.
  bool takes_any_part = false;
  bool checks_itself = false;  ///< It declares no formats, devices, precisions or options, and refuses them in `open`.
};

/// What a loaded model cannot say of itself.
struct Unknowns {
  std::optional<Parameters> inputs;
  bool outputs = false;                 ///< If so, `outputs()` gives those of the last run.
  bool outputs_go_by_position = false;  ///< The last run returned a tuple, so the names of its outputs are made up.

  bool any() const { return inputs || outputs; }
};

/// What a study has found out about a model with Unknowns.
struct Description {
  std::vector<TensorInfo> inputs;
  std::optional<std::vector<TensorInfo>> outputs;  ///< A trial run has none yet.
  bool keeps_state = false;
};

/// The lengths of a language model's requests.
struct GenerationSize {
  std::int64_t longest_prompt = 0;  ///< 0 for an encoder that takes no tokens.
  std::int64_t new_tokens = 0;
};

/// Extra work for a pass whose times are never reported as the model's latency.
struct Instruments {
  bool profile = false;
  std::map<std::string, fs::path> dumps;  ///< Files in the vendor's own formats, of kinds that the spec declares.
  std::optional<LayerRequest> layers;
};

/// A subject that has been checked against the RuntimeSpec, with every default filled in.
struct Request {
  Model model;
  std::string entry;    ///< As the user gave it; `model.entry(entry)` is its description, if the format has one.
  fs::path library;     ///< An existing file.
  std::string release;  ///< The version that the library must report; empty if any will do.
  Device device;
  int threads = 1;
  Precision precision = Precision::f32;
  fs::path cache;                              ///< Empty, or an existing folder that other models share.
  std::map<std::string, std::string> options;  ///< Every declared option.
  Instruments instruments;
  std::optional<Description> description;
  bool generates = false;  ///< The session is to be a Decoder, or one of its graphs.

  const std::string& option(const std::string& name) const { return options.at(name); }
  bool is_on(const std::string& name) const { return option(name) == "on"; }
};

/// What the runtime says that it did. Leave out what it cannot tell: never repeat the request here.
struct ReadBack {
  std::string version;  ///< Of the runtime; empty if unknown.
  std::optional<int> threads;
  std::optional<Precision> precision;
  std::map<std::string, std::string> options;
  std::optional<bool> cache_hit;
  std::string lacks_instructions;  ///< Vector instructions that the processor has and this build does not use: "AVX2".
  std::string cache_precision;     ///< Of a Decoder's keys and values: "f16".
  std::string logits_for;          ///< The positions of a prompt for which a Decoder computes logits: "all" or "last".
  /// Off the CPU, once the model has run. One with no operator on the device is refused. NVML names a CUDA device.
  Accelerator accelerator;
};

class Decoder;

/// A loaded model. Calls come from one thread at a time, in this order:
/// prepare, then write or bind every input, then launch and wait, then read outputs. Destruction unloads.
/// Indices, types and shapes have been checked against `inputs()` and the last `prepare`.
class RuntimeSession {
 public:
  virtual ~RuntimeSession() = default;

  /// As declared, with `open_size` where a size is free. Weights are not inputs. Names are unique and not empty.
  virtual std::vector<TensorInfo> inputs() const = 0;
  virtual std::vector<TensorInfo> outputs() const = 0;
  /// The names of the model's entries, if its format cannot tell them.
  virtual std::vector<std::string> entries() const { return {}; }

  /// Itself, if it is one.
  virtual Decoder* decoder() { return nullptr; }
  /// Takes the place of `prepare` and all that follows it, for a graph of a language model; null if the runtime cannot.
  /// Only the `wanted` outputs are read. `after_profiled_run` then follows several runs, and `end_profile` has an item
  /// for each, of which some are empty if the profiler cannot tell them apart.
  virtual std::unique_ptr<GraphCall> open_call(std::span<const std::size_t> /*wanted*/) { return nullptr; }
  /// Whether it can serve `instruments.layers` itself, which it need not for a format that `can_rewrite`.
  virtual bool shows_layers() const { return false; }
  virtual LayerTap* layer_tap() { return nullptr; }
  /// If there are any, the model is loaded again with a Description.
  virtual Unknowns unknowns() const { return {}; }

  /// Called before the first `prepare` if the shapes will change from run to run. Each later `prepare` is then timed,
  /// so compile for open sizes if the runtime can.
  virtual void expect_changing_shapes() {}
  /// Gets ready for inputs of these shapes, which have the declared ranks but may differ from fixed sizes: resize, or
  /// throw a usage error. May be called again, with any shapes. Inputs and bindings are void afterwards.
  virtual void prepare(std::span<const Shape> shapes) = 0;

  /// Copies the tensor to where the run reads it, ending any binding. Timed with --timed end-to-end.
  virtual void write_input(std::size_t index, const Tensor& tensor) = 0;
  /// Returns when the written inputs are on the device. Called after untimed writes, so that no run pays for them.
  virtual void finish_uploads() {}
  /// Makes runs use the caller's memory, which is aligned to 64 bytes, or returns false. An output's memory has the
  /// size that the caller expects; refuse it unless that is known to be right.
  virtual bool bind_input(std::size_t /*index*/, std::span<std::byte> /*memory*/) { return false; }
  virtual bool bind_output(std::size_t /*index*/, std::span<std::byte> /*memory*/) { return false; }
  /// The same for a dense tensor on the request's device, if that is not the CPU. `data` is as DLPack has it.
  virtual bool bind_device_input(std::size_t /*index*/, void* /*data*/) { return false; }
  /// If so, every input is written again before each run, outside the clock.
  virtual bool overwrites_inputs() const { return false; }
  /// Does that for the tensor that was last written. A copy that is kept on the device spares the host's caches.
  virtual void restore_input(std::size_t index, const Tensor& tensor) { write_input(index, tensor); }

  /// For a model whose file cannot show that it keeps state.
  virtual bool keeps_state() const { return false; }
  /// Puts a model that has run, and that keeps state, back to its first state. Inputs stay in place, and
  /// `prepare` keeps the state. False if the runtime cannot.
  virtual bool reset_state() { return false; }
  /// Zeroes the outputs that a run may write only in part. Called, untimed, when a case's inputs have been written.
  virtual void clear_outputs() {}

  /// The timed calls: do nothing here but call the vendor. `wait` is called only if `asynchronous`.
  virtual void launch() = 0;
  virtual void wait() {}
  virtual bool asynchronous() const { return false; }
  /// The CUDA stream in which `launch` queues all the device's work, if it is known. Null is the default stream.
  virtual std::optional<void*> cuda_stream() const { return std::nullopt; }

  /// `tensor.reset`s to the output's type and shape in the last run, and copies it. Timed with --timed end-to-end.
  virtual void read_output(std::size_t index, Tensor& tensor) = 0;

  /// Called, untimed, after the first run that follows each `prepare`: the time to save a cache.
  virtual void after_first_run() {}
  virtual ReadBack read_back() const = 0;

  /// With `instruments.profile`, called after each run, outside the clock.
  virtual void after_profiled_run() {}
  /// Every run that `after_profiled_run` followed, in order; empty if there is no profiler. Called once, after them.
  virtual std::vector<ProfiledRun> end_profile() { return {}; }
};

/// What an installed library offers on this machine.
struct LibraryFacts {
  std::string version;               ///< Empty if unknown.
  std::vector<std::string> devices;  ///< The declared kinds that can be used.
};

using Environment = std::map<std::string, std::string>;

class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual const RuntimeSpec& spec() const = 0;
  /// Variables to set before the library loads, for `probe` (with a default request) as for `open`.
  virtual Environment environment(const Request& /*request*/) const { return {}; }
  /// Refuses a model that the files alone show it cannot load. `entry` is one of the model's. Loads nothing.
  virtual void check_model(const Model& /*model*/, const Entry& /*entry*/) const {}
  /// One-time work for a library, such as compiling a plug-in, done before any clock starts. Loads nothing.
  virtual void prepare_library(const fs::path& /*library*/) const {}
  virtual LibraryFacts probe(const fs::path& library) const = 0;
  /// Loads the library, as the phase "library", and enough of the model to describe it.
  /// The request and the log outlive the session.
  virtual std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const = 0;
};

}  // namespace inferometer
