#pragma once

#include "adapters/onnxruntime/network.hpp"

namespace inferometer::ort {

/// A call on the CPU that fetches the `wanted` outputs. The arguments, but for `wanted`, must outlive it.
std::unique_ptr<GraphCall> open_cpu_call(const Api& api, OrtSession& session, std::span<const Port> inputs,
                                         std::span<const Port> outputs, std::span<const std::size_t> wanted,
                                         bool flush_denormals);

}  // namespace inferometer::ort
