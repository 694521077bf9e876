#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "runtime/shared_library.hpp"

// The part of MegEngine Lite's C API that we use, by lite/lite-c/include. The wheel ships no headers for it.

namespace inferometer::megengine {

using NetworkHandle = struct OpaqueNetwork*;
using TensorHandle = struct OpaqueTensor*;

enum class DeviceType { cpu = 0, cuda = 1 };
enum class Phase { input = 1, output = 2 };
enum class DataType { float32 = 0, float16 = 1, int32 = 2, int16 = 3, int8 = 4, uint8 = 5, uint16 = 7 };

/// The bits of a policy for choosing algorithms.
namespace policy {
inline constexpr unsigned heuristic = 1;
inline constexpr unsigned timed = 2;
inline constexpr unsigned reproducible = 4;
inline constexpr unsigned optimised = 8;
}  // namespace policy

struct Options {
  int weight_preprocess, fuse_preprocess, fake_next_exec, var_sanity_check_first_run, const_shape;
  int force_dynamic_alloc, force_output_dynamic_alloc, force_output_use_user_specified_memory;
  int no_profiling_on_shape_change, jit_level, comp_node_seq_record_level, graph_opt_level, async_exec_level;
  int enable_nchw44, enable_nchw44_dot, enable_nchw88, enable_nhwcd4, enable_nchw4, enable_nchw32, enable_nchw64;
};

struct Config {
  int has_compression;
  int device_id;
  DeviceType device_type;
  int backend;
  const char* cipher_name;
  Options options;
  int auto_optimize_inference;
  const char* discrete_input_name;
};
static_assert(sizeof(Config) == 120);

struct Layout {
  std::array<std::size_t, 7> sizes;
  std::size_t rank;
  DataType type;
};

struct TensorRequest {
  int is_pinned_host;
  Layout layout;
  DeviceType device_type;
  int device_id;
};

struct Io {
  const char* name;
  int is_host;
  int shape_only;
  Layout layout;
};

struct NetworkIo {
  Io* inputs;
  Io* outputs;
  std::size_t input_count;
  std::size_t output_count;
};

class Api {
 public:
  /// Throws `unavailable` for a version whose structures have not been checked.
  explicit Api(const fs::path& path);

  const std::string& version() const { return version_; }
  std::size_t cuda_device_count() const;

  /// Throws the runtime's last error unless `status` is 0. `action` completes "could not ...".
  void check(int status, std::string_view action) const {
    if (status != 0) throw_last_error(action);
  }

  /// The runtime only logs that it cannot record a graph, and runs on without. After this call, `refused_to_record`
  /// says whether that has happened on this thread since it was last asked.
  void watch_recorder() const;
  static bool refused_to_record();

 private:
  [[noreturn]] void throw_last_error(std::string_view action) const;

  SharedLibrary library_;
  std::string version_;

 public:
  Config* (*default_config)() = library_.symbol("default_config");
  int (*make_network)(NetworkHandle*, Config, NetworkIo) = library_.symbol("LITE_make_network");
  int (*destroy_network)(NetworkHandle) = library_.symbol("LITE_destroy_network");
  int (*set_threads)(NetworkHandle, std::size_t) = library_.symbol("LITE_set_cpu_threads_number");
  int (*get_threads)(NetworkHandle, std::size_t*) = library_.symbol("LITE_get_cpu_threads_number");
  int (*set_in_place)(NetworkHandle) = library_.symbol("LITE_set_cpu_inplace_mode");
  int (*is_in_place)(NetworkHandle, int*) = library_.symbol("LITE_is_cpu_inplace_mode");
  int (*set_policy)(NetworkHandle, unsigned) = library_.symbol("LITE_set_network_algo_policy");
  int (*set_batch_rules)(NetworkHandle, unsigned shared_batch,
                         int equal_between_batches) = library_.symbol("LITE_set_network_algo_fastrun_config");
  int (*limit_workspace)(NetworkHandle, std::size_t) = library_.symbol("LITE_set_network_algo_workspace_limit");
  int (*use_tensorrt)(NetworkHandle) = library_.symbol("LITE_use_tensorrt");
  int (*enable_layout_transform)(NetworkHandle) = library_.symbol("LITE_enable_global_layout_transform");
  int (*load_model)(NetworkHandle, void*, std::size_t) = library_.symbol("LITE_load_model_from_mem");
  int (*output_names)(NetworkHandle, std::size_t*, const char**) = library_.symbol("LITE_get_all_output_name");
  int (*find_tensor)(NetworkHandle, const char*, Phase, TensorHandle*) = library_.symbol("LITE_get_io_tensor");
  int (*forward)(NetworkHandle) = library_.symbol("LITE_forward");
  int (*wait)(NetworkHandle) = library_.symbol("LITE_wait");

  int (*make_tensor)(TensorRequest, TensorHandle*) = library_.symbol("LITE_make_tensor");
  int (*destroy_tensor)(TensorHandle) = library_.symbol("LITE_destroy_tensor");
  int (*copy_tensor)(TensorHandle to, TensorHandle from) = library_.symbol("LITE_tensor_copy");
  int (*tensor_device)(TensorHandle, DeviceType*) = library_.symbol("LITE_get_tensor_device_type");
  int (*tensor_layout)(TensorHandle, Layout*) = library_.symbol("LITE_get_tensor_layout");
  int (*tensor_memory)(TensorHandle, void**) = library_.symbol("LITE_get_tensor_memory");
  int (*reset_tensor)(TensorHandle, Layout, void*) = library_.symbol("LITE_reset_tensor");

  int (*set_cache)(const char* path, int always_sync) = library_.symbol("LITE_set_persistent_cache");
  int (*dump_cache)(const char* path) = library_.symbol("LITE_dump_persistent_cache");
  int (*set_engine_cache)(const char* path) = library_.symbol("LITE_set_tensor_rt_cache");
  int (*dump_engine_cache)() = library_.symbol("LITE_dump_tensor_rt_cache");
  int (*load_operators)(const char* path) = library_.symbol("LITE_set_loader_lib_path");

  int (*enable_profile)(NetworkHandle, const char* file) = library_.symbol("LITE_enable_profile_performance");
  int (*enable_text_dump)(NetworkHandle, const char* file) = library_.symbol("LITE_enable_io_txt_dump");
  int (*enable_binary_dump)(NetworkHandle, const char* folder) = library_.symbol("LITE_enable_io_bin_dump");
  int (*dump_model)(NetworkHandle, const char* file) = library_.symbol("LITE_dump_layout_transform_model");
};

}  // namespace inferometer::megengine
