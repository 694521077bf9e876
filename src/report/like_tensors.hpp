#pragma once

#include <span>
#include <string>
#include <vector>

namespace inferometer {

struct TensorLine {
  std::string name;
  std::string details;  ///< All that follows the name, such as the type and the shape.
};

/// A line for each tensor. Where many have the same details, and names that are the same up to a number, as the layers
/// of a cache do, they share one.
std::vector<std::string> describe_like_tensors(std::span<const TensorLine> tensors);

}  // namespace inferometer
