#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/text.hpp"
#include "runtime/shared_library.hpp"

// What we use of onert's C API, which is declared in runtime/onert/api/nnfw/include/nnfw.h of Samsung's ONE.

namespace inferometer::onert {

using Status = int;  ///< 0 is success. The reason for a failure goes to stderr only.
using Handle = void*;

inline constexpr std::size_t max_axes = 6;
inline constexpr std::size_t max_path_size = 1023;
inline constexpr int trace_runs = 1;

struct TensorType {
  int element;
  std::int32_t rank;
  std::array<std::int32_t, max_axes> sizes;
};

struct Api {
  explicit Api(const fs::path& path) : library(path) {}

  /// Of the runtime, not of its wheel.
  std::string version() const {
    std::uint32_t packed = 0;
    if (query(nullptr, 0, &packed) != 0) return "";
    return format("{}.{}.{}", packed >> 24, (packed >> 8) & 0xffff, packed & 0xff);
  }

  SharedLibrary library;

  Status (*create)(Handle*) = library.symbol("nnfw_create_session");
  Status (*close)(Handle) = library.symbol("nnfw_close_session");
  Status (*query)(Handle, int what, std::uint32_t*) = library.symbol("nnfw_query_info_u32");
  Status (*load)(Handle, const char* path) = library.symbol("nnfw_load_model_from_file");
  Status (*set_backends)(Handle, const char*) = library.symbol("nnfw_set_available_backends");
  Status (*input_type)(Handle, std::uint32_t, TensorType*) = library.symbol("nnfw_input_tensorinfo");
  Status (*output_type)(Handle, std::uint32_t, TensorType*) = library.symbol("nnfw_output_tensorinfo");
  Status (*set_input_type)(Handle, std::uint32_t, const TensorType*) = library.symbol("nnfw_set_input_tensorinfo");
  Status (*prepare)(Handle) = library.symbol("nnfw_prepare");
  Status (*set_input)(Handle, std::uint32_t, int element, const void*, std::size_t) = library.symbol("nnfw_set_input");
  Status (*set_output)(Handle, std::uint32_t, int element, void*, std::size_t) = library.symbol("nnfw_set_output");
  Status (*run)(Handle) = library.symbol("nnfw_run");

  // Null in old releases.
  Status (*set_workspace)(Handle, const char* folder) = library.optional_symbol("nnfw_set_workspace");
  Status (*configure_runs)(Handle, int what, const char*) = library.optional_symbol("nnfw_set_execute_config");
};

}  // namespace inferometer::onert
