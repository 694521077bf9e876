#include "report/like_tensors.hpp"

#include <map>

#include "core/text.hpp"

namespace inferometer {
namespace {

constexpr std::size_t fewest_to_share = 4;

std::pair<std::string, std::string> kind_of(const TensorLine& tensor) {
  return {tensor.name.substr(0, tensor.name.find_first_of("0123456789")), tensor.details};
}

}  // namespace

std::vector<std::string> describe_like_tensors(std::span<const TensorLine> tensors) {
  std::map<std::pair<std::string, std::string>, std::vector<const TensorLine*>> kinds;
  for (const TensorLine& tensor : tensors) kinds[kind_of(tensor)].push_back(&tensor);
  std::vector<std::string> lines;
  for (const TensorLine& tensor : tensors) {
    const std::vector<const TensorLine*>& alike = kinds[kind_of(tensor)];
    if (alike.size() < fewest_to_share) {
      lines.push_back(format("{} {}", tensor.name, tensor.details));
    } else if (&tensor == alike.front()) {
      lines.push_back(format("{} and {} like it, each {}", tensor.name, alike.size() - 1, tensor.details));
    }
  }
  return lines;
}

}  // namespace inferometer
