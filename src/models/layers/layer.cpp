#include "models/layers/layer.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inferometer {

bool LayerList::add(const std::string& key, Keys operands, Layer layer, bool is_real) {
  const auto origin = origin_of(operands);
  if (!origin) return false;
  if (!origin->holds_data && !is_real) {
    add_shape(key);
    return false;
  }
  layer.sources = origin->layers;
  if (layer.name.empty()) layer.name = layer.op;
  while (!names_.insert(layer.name).second) layer.name += format(":{}", layers_.size());
  tensors_[key] = {true, {layers_.size()}};
  layers_.push_back(std::move(layer));
  return true;
}

void LayerList::pass_through(const std::string& key, Keys operands) {
  if (auto origin = origin_of(operands)) tensors_[key] = std::move(*origin);
}

void LayerList::add_output(const std::string& key, const std::string& name) {
  for (const std::size_t layer : tensors_[key].layers) layers_[layer].outputs.push_back(name);
}

std::optional<LayerList::Origin> LayerList::origin_of(Keys operands) const {
  std::optional<Origin> joined;
  for (const std::string& operand : operands) {
    const auto found = tensors_.find(operand);
    if (found == tensors_.end()) continue;
    if (!joined) joined.emplace();
    joined->holds_data |= found->second.holds_data;
    joined->layers.insert(joined->layers.end(), found->second.layers.begin(), found->second.layers.end());
  }
  if (!joined) return joined;
  std::ranges::sort(joined->layers);
  joined->layers.erase(std::ranges::unique(joined->layers).begin(), joined->layers.end());
  return joined;
}

}  // namespace inferometer
