#pragma once

#include "models/model.hpp"

namespace inferometer {

/// The language model that Optimum or onnxruntime-genai's builder has exported to this folder, in the format of its
/// graphs. Nothing if no file there is named as they name a decoder.
std::optional<Model> read_language_folder(const fs::path& folder, const Parts& parts);

}  // namespace inferometer
