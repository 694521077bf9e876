#include "models/tvm_kernels.hpp"

#include "core/text.hpp"

namespace inferometer {

std::string tvm_kernel_type(std::string_view kernel) {
  constexpr std::string_view fused = "fused_";
  const std::size_t prefix = kernel.find(fused);
  const std::string_view operators = prefix == std::string_view::npos ? kernel : kernel.substr(prefix + fused.size());
  std::vector<std::string> words;
  for (std::string& word : split(operators, '_')) {
    // Relay shortens a long name, and ends it with a hash.
    constexpr std::size_t shortest_hash = 12;
    if (word.size() >= shortest_hash && word.find_first_not_of("0123456789abcdef") == std::string::npos) continue;
    word.erase(word.find_last_not_of("0123456789") + 1);
    if (!word.empty()) words.push_back(std::move(word));
  }
  return words.empty() ? std::string(kernel) : join(words, "_");
}

}  // namespace inferometer
