#include "worker/exposed_copy.hpp"

#include <algorithm>

#include "core/shape.hpp"

namespace inferometer {

ExposedCopy::ExposedCopy(Request& request) {
  const LayerRequest asked = std::exchange(request.instruments.layers, {}).value();
  const Model original = request.model;
  const auto rewriter = open_rewriter(original, request.entry);
  layers_ = rewriter->layers();
  for (TensorInfo input : original.entry(request.entry)->inputs) {
    std::ranges::replace(input.shape, open_size, 1);
    declared_elements_ += element_count(input.shape);
  }

  const auto positions_of = [&](const std::vector<std::string>& listed) {
    const std::set<std::string> names(listed.begin(), listed.end());
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (asked.lists || names.contains(layers_[i].name)) positions.push_back(i);
    }
    return positions;
  };
  const std::vector<std::size_t> wanted = positions_of(asked.wanted);
  rewriter->keep_unfused(positions_of(asked.unfused));
  auto copy = asked.lists ? rewriter->expose_shapes(asked.folder) : rewriter->expose(wanted, asked.folder);
  if (!copy) return;
  for (std::size_t i = 0; i < wanted.size(); ++i) outputs_[layers_[wanted[i]].name] = copy->outputs[i];
  added_ = std::move(copy->added);
  // A runtime's own files, such as a library of operators, are no part of the format.
  for (const ModelFile& file : original.files) {
    const bool is_replaced = file.role == "params" || file.role == "weights" || copy->model.has_file(file.role);
    if (!is_replaced) copy->model.files.push_back(file);
  }
  request.model = std::move(copy->model);
  request.entry = copy->entry;
}

void ExposedCopy::attach(RuntimeSession& session, std::size_t elements) {
  growth_ =
      std::max(1.0, static_cast<double>(elements) / static_cast<double>(std::max<std::size_t>(declared_elements_, 1)));
  if (std::exchange(session_, &session) != nullptr) return;
  for (const TensorInfo& output : session.outputs()) positions_.emplace(output.name, positions_.size());
}

std::vector<Layer> ExposedCopy::list_layers() {
  std::vector<Layer> layers = layers_;
  for (Layer& layer : layers) {
    const auto shape = read_layer(layer.name);
    const auto sizes = shape ? shape->values<std::int64_t>() : std::span<const std::int64_t>();
    layer.elements = shape ? element_count(Shape(sizes.begin(), sizes.end()))
                           : static_cast<std::uint64_t>(static_cast<double>(layer.elements) * growth_);
  }
  return layers;
}

std::optional<Tensor> ExposedCopy::read_layer(const std::string& name) {
  const auto output = outputs_.find(name);
  if (output == outputs_.end() || !positions_.contains(output->second)) return std::nullopt;
  Tensor tensor;
  session_->read_output(positions_.at(output->second), tensor);
  return tensor;
}

}  // namespace inferometer
