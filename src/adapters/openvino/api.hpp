#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inferometer/tensor.hpp"
#include "runtime/shared_library.hpp"

// The part of OpenVINO's C API that we use, as the wheel's openvino/c/ headers give it.

namespace inferometer::ov {

struct Core;
struct Graph;  // ov_model_t
struct CompiledModel;
struct InferRequest;
struct Port;
struct Buffer;  // ov_tensor_t

using Status = int;
using ElementType = int;

struct Interval {
  std::int64_t min;
  std::int64_t max;
};

struct PartialShape {
  Interval rank;
  Interval* sizes;
};

struct StaticShape {
  std::int64_t rank;
  const std::int64_t* sizes;
};

struct Property {
  const char* key;
  const void* value;
};

struct Version {
  const char* build;
  const char* description;
};

struct DeviceList {
  char** names;
  std::size_t count;
};

struct Counter {
  enum Status { not_run, optimised_out, executed };

  Status status;
  std::int64_t real_us;
  std::int64_t cpu_us;
  const char* name;
  const char* kernel;
  const char* type;
};

struct CounterList {
  Counter* counters;
  std::size_t count;
};

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

struct Api {
  explicit Api(const fs::path& path);

  /// Throws `runtime`, with OpenVINO's reason, unless the status is success.
  void check(Status status, std::string_view action) const {
    if (status != 0) fail_call(status, action);
  }
  [[noreturn]] void fail_call(Status status, std::string_view action) const;
  std::string reason(Status status) const;

  /// Calls a function whose last argument receives a new object.
  template <class Object, class Create, class... Arguments>
  Owned<Object> make(std::string_view action, void (*release)(Object*), Create create, Arguments... arguments) const {
    Object* object = nullptr;
    check(create(arguments..., &object), action);
    return {object, release};
  }

  /// Calls a function whose last argument receives a new string. Nothing if it fails.
  template <class Get, class... Arguments>
  std::optional<std::string> text(Get get, Arguments... arguments) const {
    char* value = nullptr;
    if (get(arguments..., &value) != 0 || value == nullptr) return std::nullopt;
    return Owned<const char>(value, free_text).get();
  }

  /// "2026.5.1"
  std::string version() const;
  Owned<Core> make_core() const { return make("start", core_free, core_create); }
  /// As OpenVINO names them: "CPU", "GPU", "GPU.1". This loads every device's plug-in.
  std::vector<std::string> devices(const Core& core) const;
  /// Nothing while the rank or a size is open.
  std::optional<Shape> fixed_shape(const Port& port) const;
  /// Reuses the storage of `shape`.
  void read_shape(const Buffer& buffer, Shape& shape) const;

  Owned<CompiledModel> compile(const Core& core, const Graph& graph, const char* device,
                               std::span<const Property> properties) const;
  /// Resets the state of the request. False if this build cannot.
  bool try_reset(InferRequest& request) const;

  SharedLibrary library;

  Status (*core_create)(Core**) = library.symbol("ov_core_create");
  void (*core_free)(Core*) = library.symbol("ov_core_free");
  Status (*core_property)(const Core*, const char* device, const char* key,
                          char**) = library.symbol("ov_core_get_property");
  Status (*core_devices)(const Core*, DeviceList*) = library.symbol("ov_core_get_available_devices");
  void (*devices_free)(DeviceList*) = library.symbol("ov_available_devices_free");
  Status (*get_version)(Version*) = library.symbol("ov_get_openvino_version");
  void (*version_free)(Version*) = library.symbol("ov_version_free");
  const char* (*last_error)() = library.symbol("ov_get_last_err_msg");
  const char* (*status_text)(Status) = library.symbol("ov_get_error_info");
  void (*free_text)(const char*) = library.symbol("ov_free");

  Status (*read_model)(const Core*, const char* path, const char* weights,
                       Graph**) = library.symbol("ov_core_read_model");
  void (*graph_free)(Graph*) = library.symbol("ov_model_free");
  Status (*input_count)(const Graph*, std::size_t*) = library.symbol("ov_model_inputs_size");
  Status (*output_count)(const Graph*, std::size_t*) = library.symbol("ov_model_outputs_size");
  Status (*input_port)(const Graph*, std::size_t, Port**) = library.symbol("ov_model_const_input_by_index");
  Status (*output_port)(const Graph*, std::size_t, Port**) = library.symbol("ov_model_const_output_by_index");
  Status (*reshape)(const Graph*, const std::size_t* inputs, const PartialShape*,
                    std::size_t count) = library.symbol("ov_model_reshape_by_port_indexes");

  Status (*port_type)(const Port*, ElementType*) = library.symbol("ov_port_get_element_type");
  Status (*port_shape)(const Port*, PartialShape*) = library.symbol("ov_port_get_partial_shape");
  void (*port_free)(Port*) = library.symbol("ov_output_const_port_free");
  void (*partial_shape_free)(PartialShape*) = library.symbol("ov_partial_shape_free");

  /// Releases before 2026.4 have only the second, which takes each key and value as an argument.
  Status (*compile_with_list)(const Core*, const Graph*, const char* device, std::size_t count, const Property*,
                              CompiledModel**) = library.optional_symbol("ov_core_compile_model_props");
  Status (*compile_with_words)(const Core*, const Graph*, const char* device, std::size_t count, CompiledModel**,
                               ...) = compile_with_list == nullptr ? library.symbol("ov_core_compile_model")
                                                                   : SharedLibrary::Symbol{};
  Status (*compiled_property)(const CompiledModel*, const char* key,
                              char**) = library.symbol("ov_compiled_model_get_property");
  Status (*compiled_output)(const CompiledModel*, std::size_t,
                            Port**) = library.symbol("ov_compiled_model_output_by_index");
  void (*compiled_free)(CompiledModel*) = library.symbol("ov_compiled_model_free");

  Status (*request_create)(const CompiledModel*,
                           InferRequest**) = library.symbol("ov_compiled_model_create_infer_request");
  Status (*set_input)(InferRequest*, std::size_t,
                      const Buffer*) = library.symbol("ov_infer_request_set_input_tensor_by_index");
  Status (*set_output)(InferRequest*, std::size_t,
                       const Buffer*) = library.symbol("ov_infer_request_set_output_tensor_by_index");
  Status (*get_input)(const InferRequest*, std::size_t,
                      Buffer**) = library.symbol("ov_infer_request_get_input_tensor_by_index");
  Status (*get_output)(const InferRequest*, std::size_t,
                       Buffer**) = library.symbol("ov_infer_request_get_output_tensor_by_index");
  Status (*infer)(InferRequest*) = library.symbol("ov_infer_request_infer");
  /// The C API cannot reset state. This is ov::InferRequest::reset_state, in the library that the C one links to.
  void (*reset_state)(void* request) = library.optional_symbol("_ZN2ov12InferRequest11reset_stateEv");
  void (*request_free)(InferRequest*) = library.symbol("ov_infer_request_free");
  Status (*counters)(const InferRequest*, CounterList*) = library.symbol("ov_infer_request_get_profiling_info");
  void (*counters_free)(CounterList*) = library.symbol("ov_profiling_info_list_free");

  Status (*buffer_wrap)(ElementType, StaticShape, void* memory,
                        Buffer**) = library.symbol("ov_tensor_create_from_host_ptr");
  Status (*buffer_resize)(Buffer*, StaticShape) = library.symbol("ov_tensor_set_shape");
  Status (*buffer_shape)(const Buffer*, StaticShape*) = library.symbol("ov_tensor_get_shape");
  Status (*buffer_elements)(const Buffer*, std::size_t*) = library.symbol("ov_tensor_get_size");
  Status (*buffer_data)(const Buffer*, void**) = library.symbol("ov_tensor_data");
  void (*buffer_free)(Buffer*) = library.symbol("ov_tensor_free");
  Status (*shape_free)(StaticShape*) = library.symbol("ov_shape_free");
};

inline StaticShape view_of(const Shape& shape) { return {std::ssize(shape), shape.data()}; }

/// Nothing for a type that we lack, and for strings, which the C API cannot read.
std::optional<DType> dtype_of(ElementType type);

}  // namespace inferometer::ov
