#pragma once

#include "core/byte_reader.hpp"

namespace inferometer::tflite {

/// The whole number under this key of a FlexBuffer's map, which is how custom operators store their options.
/// It is 0 if there is none. A damaged buffer is a file error.
std::uint32_t flex_number(Bytes map, std::string_view key);

}  // namespace inferometer::tflite
