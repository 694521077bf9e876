#pragma once

#include "core/option.hpp"
#include "core/settings.hpp"
#include "runtime/runtime.hpp"

namespace inferometer {

inline constexpr int most_instances = 256;

/// A model, and all the settings that can differ between the subjects of one job.
struct SubjectSettings {
  std::string label;
  Subject subject;
  std::string commit;                        ///< For a model that was taken from git.
  std::string cpus;                          ///< As for --cpus. It is empty for the idlest.
  std::map<std::string, std::int64_t> dims;  ///< Sizes for this subject alone.
  bool has_own_threads = false;              ///< The user gave the count, so `tune` leaves it alone.
  std::string state;                         ///< "reset", "keep", or empty if it was not given.
  std::vector<std::string> carries;          ///< Each is OUTPUT=INPUT.
  std::optional<std::int64_t> prompt_tokens;
  std::optional<std::int64_t> new_tokens;
  bool prefers_one_call = true;  ///< A lone decoder then makes a single step on the job's data, and does not generate.
  std::size_t instances = 1;     ///< Sessions that run at once, in each worker.
  bool has_own_instances = false;

  // The vendors' tools and the profiler set these.
  Instruments instruments;
  bool bind = false;  ///< The runtime works in the harness's own buffers where it can, so nothing is copied.
  bool open_sizes_are_one = false;

  /// If so, the cases are one stream, in order. Otherwise each run starts from the model's first state.
  bool keeps_state() const { return state == "keep" || !carries.empty(); }
  /// Only subjects of the same sizes do the same work, and can be compared.
  bool has_sizes_of(const SubjectSettings& other) const {
    return dims == other.dims && prompt_tokens == other.prompt_tokens && new_tokens == other.new_tokens;
  }

  /// Those of the group Subject, and --instances, can also follow a model after "@", and be varied.
  void options(auto& row) {
    constexpr OptionGroup own = OptionGroup::subject;
    constexpr OptionGroup data = OptionGroup::data;
    row({own, "runtime", "NAME", "The runtime, NAME==VERSION, or a driver as FILE.py:NAME; formats have defaults"},
        subject.runtime);
    row({own, "library", "PATH", "Another build of the runtime: a library, a wheel or a Python", FileRole::installed},
        subject.library);
    row({own, "entry", "NAME", "The signature, method or function to run"}, subject.entry);
    row({own, "part", "ROLE=PATH", "Another file of the model, such as graph or weights", FileRole::model},
        subject.parts, [](std::string_view text) { return parse_pair(text, "ROLE=PATH"); });
    row({own, "device", "DEVICE", "cpu (default), cuda[:N], opencl[:N], gpu or npu"}, subject.device,
        [](std::string_view text) { return to_string(parse_device(text)); });
    row({own, "threads", "N|all", "Threads inside one run; default 1"}, subject.threads, [this](std::string_view text) {
      has_own_threads = true;
      return lower_case(text) == "all" ? all_threads : static_cast<int>(WholeNumber{1, max_threads}(text));
    });
    row({own, "precision", "f32|f16|bf16", "The arithmetic; default f32"}, subject.precision, parse_precision);
    row({own, "cpus", "CPUS", "0-3, big, mid, little or any; default the idlest cores"}, cpus, lower_case);
    row({own, "cache", "DIR", "Keep compiled kernels and tuning choices here", FileRole::installed}, subject.cache);
    row({own, "option", "KEY=VALUE", "A runtime's own setting; `runtimes` lists them"}, subject.options,
        [](std::string_view text) { return parse_pair(text, "KEY=VALUE"); });
    constexpr WholeNumber tokens{1, 1 << 24};
    row({own, "prompt-tokens", "N", "A language model's prompt is this long; default 128 random tokens"}, prompt_tokens,
        tokens);
    row({own, "new-tokens", "N", "The tokens that a language model makes in each run; default 32"}, new_tokens, tokens);
    row({data, "state", "reset|keep", "Start each run from the model's first state (default), or run a stream"}, state,
        OneOf{{"reset", "keep"}});
    row({data, "carry", "OUTPUT=INPUT", "That output is the next run's input, from zeros; implies keep"}, carries);
    row({OptionGroup::load, "instances", "N", "Sessions that run at once, each on its own thread"}, instances,
        [this](std::string_view text) {
          has_own_instances = true;
          return WholeNumber{1, most_instances}(text);
        });
    if (state == "reset" && !carries.empty())
      row.refuse(carries, "--carry keeps the state that --state reset would drop. Give one or the other");
  }
};

/// Whether this is the default of one of a runtime's own options.
bool is_usual_option(std::string_view runtime, std::string_view name, std::string_view value);

/// The position of the first subject that has the sizes of this one.
inline std::size_t first_of_same_sizes(std::span<const SubjectSettings> subjects, std::size_t index) {
  std::size_t first = 0;
  while (!subjects[first].has_sizes_of(subjects[index])) ++first;
  return first;
}

}  // namespace inferometer
