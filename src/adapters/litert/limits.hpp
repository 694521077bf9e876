#pragma once

#include "models/tflite/graph.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::litert {

/// Refuses settings that LiteRT would ignore.
void check_request(const Request& request, const tflite::File& file);

/// Refuses what neither the compiled-model API nor the classic interpreter can run.
void check_package_limits(const tflite::File& file);

/// Refuses a model that LiteRT would crash on, or refuse with no clear cause.
void check_file(const tflite::File& file, std::string_view signature_name);
/// For a model that runs wholly on the GPU.
void refuse_cpu_settings(const Request& request);

}  // namespace inferometer::litert
