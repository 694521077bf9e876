#include "core/tensor_names.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {

std::string undecorated(std::string_view name) {
  constexpr std::string_view signature = "serving_default_";
  if (name.starts_with(signature)) name.remove_prefix(signature.size());
  if (name.ends_with(":0")) name.remove_suffix(2);
  std::string plain = lower_case(name);
  std::ranges::replace_if(
      plain, [](char each) { return std::string_view("./:-").find(each) != std::string_view::npos; }, '_');
  return plain;
}

std::string structure_name(std::string_view container, bool holds_maps) {
  return format("{}.{}", container, holds_maps ? "keys" : "shapes");
}

}  // namespace inferometer
