#include "data/batch.hpp"

#include <algorithm>

#include "core/shape.hpp"
#include "core/text.hpp"
#include "data/size_roles.hpp"

namespace inferometer {
namespace {

/// Of three axes, the first may be a picture's channels or a recurrent network's time. A lone axis holds one item.
bool may_lead_with_batch(const Shape& shape) {
  if (shape.size() != 3) return shape.size() > 1;
  return shape[0] != 3 && shape[1] != 1 && shape[2] > 4;
}

/// A model may declare a batch and work on one item of it. An output that has no room for the others shows that.
bool has_room_for(const TensorInfo& output, std::int64_t items) {
  return !is_fixed(output) || std::ranges::count(output.shape, items) != 0;
}

}  // namespace

std::vector<BatchAxis> open_batch_axes(const DataTarget& model) {
  const SizeRoles roles(model.inputs, model.hints, model.sizes);
  std::vector<BatchAxis> axes;
  for (std::size_t position = 0; position < model.inputs.size(); ++position) {
    const TensorInfo& input = model.inputs[position];
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (input.shape[axis] != open_size || roles.of(input, axis) != SizeRole::batch) continue;
      const std::string name = dim_name(input, axis);
      const bool is_likely = input.shape.size() > 1 && is_plainly_a_batch(name) && !mentions(name, {"channel"});
      if (!is_likely && !mentions(name, {"batch"})) continue;
      axes.push_back({position, axis});
      break;
    }
  }
  return axes;
}

std::int64_t count_items(const DataTarget& model, std::span<const BatchAxis> open_axes,
                         std::span<const FedInput> inputs) {
  for (const auto& [input, axis] : open_axes) {
    const Shape& shape = inputs[input].tensor.shape();
    if (axis >= shape.size()) continue;
    const auto holds_all = [&, items = shape[axis]](const TensorInfo& each) { return has_room_for(each, items); };
    return model.outputs.empty() || std::ranges::any_of(model.outputs, holds_all) ? shape[axis] : 1;
  }
  if (inputs.empty() || !may_lead_with_batch(inputs[0].tensor.shape())) return 1;
  const std::int64_t first = inputs[0].tensor.shape()[0];
  const auto leads = [&](const TensorInfo& info) { return info.shape.empty() || info.shape[0] == first; };
  const auto may_lead = [&](const TensorInfo& info) { return leads(info) || info.shape[0] == open_size; };
  const bool is_shared = !model.outputs.empty() && (!model.outputs[0].shape.empty() || !model.outputs[0].rank_known) &&
                         std::ranges::all_of(model.inputs, leads) && std::ranges::all_of(model.outputs, may_lead);
  return is_shared ? first : 1;
}

}  // namespace inferometer
