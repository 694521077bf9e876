#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "runtime/shared_library.hpp"

// What we use of LiteRT's C API, which is declared in litert/c/ of its source. The wheel ships no headers.

namespace inferometer::litert {

using Status = int;  ///< 0 is success.
using Handle = void*;
using Owned = std::unique_ptr<void, void (*)(Handle)>;

inline constexpr int cpu_accelerator = 1;
inline constexpr int gpu_accelerator = 2;
inline constexpr int host_memory = 1;
inline constexpr int lock_to_read = 0;
inline constexpr int lock_to_write = 1;
inline constexpr std::size_t max_axes = 8;

struct Layout {
  unsigned rank : 7;
  unsigned has_strides : 1;
  std::array<std::int32_t, max_axes> sizes;
  std::array<std::uint32_t, max_axes> strides;
};

struct TensorType {
  int element;
  Layout layout;
};

struct EnvironmentOption {
  enum Tag { library_folder = 22, accelerators = 24, log_level = 25 };
  enum Type { integer_type = 2, text_type = 8 };

  Tag tag;
  alignas(8) Type type;
  union {
    std::int64_t integer;
    const char* text;
  };
};

struct ProfileEvent {
  enum Type : int { other = 1, node = 2, kernel = 8 };

  const char* tag;
  Type type;
  std::uint64_t start_us;  ///< 0 for a kernel.
  std::uint64_t elapsed_us;
  std::array<std::size_t, 6> memory;
  std::uint64_t number;
  std::uint64_t graph;
  int source;
};

static_assert(sizeof(Layout) == 68 && sizeof(TensorType) == 72 && sizeof(EnvironmentOption) == 24);
static_assert(sizeof(ProfileEvent) == 104);

/// The library, refused with `unavailable` unless it has this API.
struct Api {
  explicit Api(const fs::path& path);

  /// The release if the wheel's files tell it, else the version of the ABI, else nothing.
  std::string version() const;
  Owned new_environment(int accelerators) const;

  SharedLibrary library;

  // clang-format off
  Status (*create_environment)(int count, const EnvironmentOption*, Handle*) = library.symbol("LiteRtCreateEnvironment");
  void (*destroy_environment)(Handle) = library.symbol("LiteRtDestroyEnvironment");
  Status (*create_model)(Handle environment, const char* path, Handle*) = library.symbol("LiteRtCreateModelFromFile");
  Status (*wrap_model)(Handle environment, const void*, std::size_t, Handle*) =
      library.symbol("LiteRtCreateModelFromBuffer");
  void (*destroy_model)(Handle) = library.symbol("LiteRtDestroyModel");

  Status (*create_options)(Handle*) = library.symbol("LiteRtCreateOptions");
  void (*destroy_options)(Handle) = library.symbol("LiteRtDestroyOptions");
  Status (*set_accelerators)(Handle options, int) = library.symbol("LiteRtSetOptionsHardwareAccelerators");
  Status (*create_group)(const char* id, void* toml, void (*release)(void*), Handle*) =
      library.symbol("LiteRtCreateOpaqueOptions");
  Status (*add_group)(Handle options, Handle group) = library.symbol("LiteRtAddOpaqueOptions");

  Status (*compile)(Handle environment, Handle model, Handle options, Handle*) =
      library.symbol("LiteRtCreateCompiledModel");
  void (*destroy_compiled)(Handle) = library.symbol("LiteRtDestroyCompiledModel");
  Status (*fully_delegated)(Handle compiled, bool*) = library.symbol("LiteRtCompiledModelIsFullyAccelerated");
  Status (*error_messages)(Handle compiled, char** malloced) = library.symbol("LiteRtCompiledModelGetErrorMessages");
  Status (*clear_errors)(Handle compiled) = library.symbol("LiteRtCompiledModelClearErrors");
  Status (*input_layout)(Handle compiled, std::size_t signature, std::size_t input, Layout*) =
      library.symbol("LiteRtGetCompiledModelInputTensorLayout");
  Status (*resize_input)(Handle compiled, std::size_t signature, std::size_t input, const int*, std::size_t rank) =
      library.symbol("LiteRtCompiledModelResizeInputTensorNonStrict");
  Status (*output_layouts)(Handle compiled, std::size_t signature, std::size_t count, Layout*, bool allocate) =
      library.symbol("LiteRtGetCompiledModelOutputTensorLayouts");
  Status (*run)(Handle compiled, std::size_t signature, std::size_t, Handle* inputs, std::size_t, Handle* outputs) =
      library.symbol("LiteRtRunCompiledModel");

  Status (*input_needs)(Handle compiled, std::size_t signature, std::size_t input, Handle* borrowed) =
      library.symbol("LiteRtGetCompiledModelInputBufferRequirements");
  Status (*output_needs)(Handle compiled, std::size_t signature, std::size_t output, Handle* borrowed) =
      library.symbol("LiteRtGetCompiledModelOutputBufferRequirements");
  Status (*needed_memory)(Handle needs, int choice, int* kind) =
      library.symbol("LiteRtGetTensorBufferRequirementsSupportedTensorBufferType");
  Status (*create_buffer)(Handle environment, const TensorType*, Handle needs, Handle*) =
      library.symbol("LiteRtCreateManagedTensorBufferFromRequirements");
  Status (*create_buffer_of_kind)(Handle environment, int kind, const TensorType*, std::size_t, Handle*) =
      library.symbol("LiteRtCreateManagedTensorBuffer");
  Status (*wrap_memory)(const TensorType*, void*, std::size_t, void (*release)(void*), Handle*) =
      library.symbol("LiteRtCreateTensorBufferFromHostMemory");
  void (*destroy_buffer)(Handle) = library.symbol("LiteRtDestroyTensorBuffer");
  Status (*lock)(Handle buffer, void**, int mode) = library.symbol("LiteRtLockTensorBuffer");
  Status (*unlock)(Handle buffer) = library.symbol("LiteRtUnlockTensorBuffer");

  Status (*profiler)(Handle compiled, Handle* borrowed) = library.symbol("LiteRtCompiledModelGetProfiler");
  Status (*start_profiler)(Handle profiler) = library.symbol("LiteRtStartProfiler");
  Status (*event_count)(Handle profiler, int*) = library.symbol("LiteRtGetNumProfilerEvents");
  Status (*events)(Handle profiler, int count, ProfileEvent*) = library.symbol("LiteRtGetProfilerEvents");

  // Null before release 2.4.
  Status (*abi_version)(const char**) = library.optional_symbol("LiteRtGetRuntimeAbiVersion");
  Status (*delegation)(Handle compiled, Handle* borrowed) =
      library.optional_symbol("LiteRtCompiledModelGetDelegationMetrics");
  Status (*node_count)(Handle delegation, int*) = library.optional_symbol("LiteRtGetDelegationMetricsTotalNodeCount");
  Status (*delegate_count)(Handle delegation, std::size_t*) =
      library.optional_symbol("LiteRtGetNumDelegationMetricsAccelerators");
  Status (*delegate_at)(Handle delegation, std::size_t, Handle* borrowed) =
      library.optional_symbol("LiteRtGetDelegationMetricsAccelerator");
  Status (*delegate_hardware)(Handle delegate, int*) =
      library.optional_symbol("LiteRtGetAcceleratorDelegationMetricsHardwareType");
  Status (*delegate_nodes)(Handle delegate, int*) =
      library.optional_symbol("LiteRtGetAcceleratorDelegationMetricsDelegatedNodeCount");
  // clang-format on
};

/// "status 501, invalid FlatBuffer"
std::string describe_status(Status status);
/// Unless the call succeeded, throws `runtime`: "LiteRT could not <action> ...".
void check(Status status, std::string_view action);

}  // namespace inferometer::litert
