#pragma once

#include <optional>
#include <string>

#include "inferometer/subject.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer {

/// What an output should be: from a file, or from another subject.
struct Reference {
  std::string name;  ///< May be empty.
  Tensor tensor;
  std::optional<Quantization> quantization;
  bool shape_known = true;  ///< False for plain text and raw bytes, where only the number of values counts.
  Precision precision = Precision::f32;  ///< In which another subject computed it.
};

}  // namespace inferometer
