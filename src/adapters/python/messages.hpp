#pragma once

#include "core/json.hpp"
#include "runtime/runtime.hpp"

// What crosses to and from inferometer_host.py.

namespace inferometer::python {

Json write_request(const Request& request);
Json write_shapes(std::span<const Shape> shapes);
Json write_strings(std::span<const std::string> strings);
Json write_pairs(const std::map<std::string, std::string>& pairs);

/// A usage error for a type that no tensor of ours has. `role` is "input" or "output".
DType read_dtype(std::string_view name, std::string_view role, std::string_view tensor);
std::vector<TensorInfo> read_tensors(const Json& tensors, std::string_view role);
std::vector<std::string> read_strings(const Json& strings);
Parameters read_parameters(const Json& parameters);
ReadBack read_read_back(const Json& fields);

}  // namespace inferometer::python
