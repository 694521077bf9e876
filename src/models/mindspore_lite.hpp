#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/files.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer {

/// The type with this MindSpore TypeId, which .ms files and the runtime's API share.
std::optional<DType> dtype_from_mindspore(int code);

/// That of each quantised tensor in a valid .ms file, by name. The library that runs such files does not tell it.
std::map<std::string, Quantization> read_ms_quantizations(Bytes file);

/// Gives each tensor whose name is empty or taken the name "<role><position>".
void name_mindspore_tensors(std::vector<TensorInfo>& tensors, std::string_view role);

}  // namespace inferometer
