#pragma once

#include <cstdint>
#include <map>

#include "inferometer/error.hpp"
#include "inferometer/records/accelerator.hpp"
#include "inferometer/records/fields.hpp"
#include "inferometer/subject.hpp"
#include "inferometer/tensor.hpp"

// These records say what was run, and where.

namespace inferometer {

struct CoreKind {
  std::string kind;  ///< "big", "mid" or "little". If all cores are alike, they are "big".
  std::string cpus;  ///< A list such as "0-3".
};

struct LoadedLibrary {
  std::string path;
  NullableText digest;  ///< Empty if the file cannot be read.
};

struct Host {
  std::string name;
  std::string kernel;
  std::string architecture;
  NullableText cpu_model;
  int cpus = 0;
  int usable_cpus = 0;
  NullableText governor;  ///< Empty where the kernel does not set the frequency.
  std::vector<CoreKind> core_kinds;

  FieldsBelow<Presence::added> added;
  std::string allowed_cpus;
  std::vector<LoadedLibrary> libraries;  ///< All that the measured processes had loaded, sorted by path.
};

struct Failure {
  ErrorKind kind = ErrorKind::runtime;
  std::string message;
};

struct FileRecord {
  std::string role;
  std::string path;

  FieldsBelow<Presence::if_present> if_present;
  std::string digest;  ///< `inspect` gives none.
};

struct ModelRecord {
  std::string format;
  std::vector<FileRecord> files;
  NullableText entry;

  FieldsBelow<Presence::added> added;
  bool entry_is_a_choice = false;  ///< The user named the entry, or the model has others.
  NullableText commit;             ///< The one that a git:REF:PATH was taken from.
};

struct LibraryRecord {
  std::string name;
  NullableText version;
  std::string library;

  FieldsBelow<Presence::if_present> if_present;
  std::string lacks_instructions;  ///< Vector instructions that the processor has and this build does not use.
};

template <class Value>
struct Setting {
  Value requested{};
  std::optional<Value> effective;  ///< Nothing if the runtime cannot tell.

  Value in_force() const { return effective.value_or(requested); }
};

struct SettingsRecord {
  Setting<int> threads;
  Setting<Precision> precision;
  Setting<std::string> cpus;
  Inline<std::map<std::string, Setting<std::string>>> options;  ///< The runtime's own.
};

struct CacheRecord {
  std::string path;
  std::optional<bool> hit;  ///< In the first process.
  std::uint64_t bytes = 0;  ///< Of the whole folder, afterwards.
};

struct SubjectRecord {
  std::string label;  ///< The model as the user named it, with any settings of its own.
  ModelRecord model;
  LibraryRecord runtime;
  std::string device;
  SettingsRecord settings;
  std::optional<CacheRecord> cache;

  FieldsBelow<Presence::added> added;
  NullableText state;           ///< "reset" or "keep". It is empty for a model without state whose cases are no stream.
  bool through_python = false;  ///< Each run's time includes a call through Python.
  std::optional<Accelerator> accelerator;  ///< It is empty on the CPU.
  std::size_t instances = 1;
  Named<std::int64_t> sizes;  ///< Those that "@" or --vary set, and the counts of tokens that were given.

  /// If not, the subject's own threads or a driver's can be what keeps it waiting for a CPU.
  bool is_one_cpu_thread() const { return settings.threads.requested == 1 && instances == 1 && device == "cpu"; }
};

struct TensorRecord {
  Inline<TensorInfo> info;

  FieldsBelow<Presence::if_present> if_present;
  std::string source;  ///< How an input was filled.
};

}  // namespace inferometer
