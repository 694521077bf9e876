#pragma once

#include "core/json.hpp"
#include "models/tflite/graph.hpp"

// The interpreter does not show which tensors are variables, nor the order of a signature's tensors. So the driver
// gets these facts from our own reader.

namespace inferometer::classic_interpreter {

/// An entry in a .tflite file, or in one of a bundle's models.
struct Located {
  tflite::File file;
  std::size_t graph = 0;
  std::size_t start = 0;  ///< Of the model's bytes, in a bundle.
  std::size_t size = 0;
};

Located locate(const Model& model, const Entry& entry);

/// The fields of `Layout` in inferometer_tflite_layout.py.
Json describe_layout(const Located& located);

}  // namespace inferometer::classic_interpreter
