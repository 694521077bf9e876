#pragma once

#include "models/tflite/graph.hpp"
#include "runtime/runtime.hpp"

namespace inferometer::litert {

/// Refuses settings that LiteRT would ignore.
void check_request(const Request& request, const tflite::File& file);

/// Refuses a quantisation axis beyond its tensor's rank, as both of the package's APIs do.
void check_quantization(const tflite::File& file);

/// Refuses a model that LiteRT would crash on, or refuse with no clear cause.
void check_file(const tflite::File& file, std::string_view signature_name);

}  // namespace inferometer::litert
