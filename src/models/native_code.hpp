#pragma once

#include "models/model.hpp"

namespace inferometer {

/// Whether loading the model runs machine code from its own files.
bool is_native_code(const Model& model);

/// A usage error if the model is native code, but `path` or the file with the code has the name of data. Nobody
/// expects that opening a downloaded .onnx file runs a program.
void refuse_disguised_code(const Model& model, const fs::path& path);

}  // namespace inferometer
