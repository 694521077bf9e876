#include "adapters/mindspore_lite/layer_watch.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "models/mindspore_lite.hpp"

namespace inferometer::mindspore {
namespace {

/// NHWC4, HW4, NC4, NC4HW4 and NC8HW8 pad and interleave their channels, which their shapes do not show.
bool is_packed(std::int64_t layout) {
  return layout == 2 || layout == 10 || layout == 12 || layout == 13 || layout == 18;
}

}  // namespace

LayerWatch::LayerWatch(const Api& api, const Request& request)
    : api_(api), wanted_(request.instruments.layers->wanted.begin(), request.instruments.layers->wanted.end()) {
  if (request.model.format == "ms") scales_ = read_ms_quantizations(MappedFile(request.model.file()).bytes());
}

void LayerWatch::begin_run() {
  list_ = {};
  computed_.clear();
  kept_.clear();
}

/// Each part of the graph works on its own copies of what it is given, named "PART_duplicate_TENSOR".
std::string LayerWatch::key_of(const TensorHandle& operand) {
  constexpr std::string_view mark = "_duplicate_";
  std::string name = name_of(operand);
  const std::size_t place = name.rfind(mark);
  if (place == std::string::npos) return name;
  name.erase(0, place + mark.size());
  if (!computed_.contains(name)) list_.add_input(name);
  return name;
}

void LayerWatch::add_node(const Tensors& inputs, const Tensors& outputs, const NodeFacts& node) {
  std::vector<std::string> operands;
  for (const TensorHandle& input : inputs) operands.push_back(key_of(input));
  for (const TensorHandle& output : outputs) {
    const std::string name = *computed_.insert(name_of(output)).first;
    const auto dtype = dtype_from_mindspore(api_.tensor_type(&output));
    const Shape& shape = api_.tensor_shape(&output);
    const auto* data = static_cast<const std::byte*>(api_.existing_data(&output).get());
    const bool has_bytes = dtype == DType::int8 || dtype == DType::uint8;
    if (std::string_view(node.type) == "Shape") {
      list_.add_shape(name);
    } else if (!dtype || dtype == DType::string || data == nullptr || (has_bytes && !scales_.contains(name)) ||
               is_packed(api_.tensor_layout(&output)) || std::ranges::count(shape, open_size) != 0 ||
               byte_count(*dtype, shape) != api_.tensor_size(&output)) {
      list_.pass_through(name, operands);
    } else {
      Layer layer{.name = name.empty() ? node.name : name, .op = node.type, .elements = element_count(shape)};
      if (has_bytes) layer.quantization = scales_.at(name);
      const bool is_real = layer.quantization || traits(*dtype).kind == DTypeKind::floating;
      if (!list_.add(name, operands, std::move(layer), is_real)) continue;
      const std::string& listed = list_.layers().back().name;
      if (wanted_.contains(listed)) kept_[listed] = Tensor(*dtype, shape, Bytes(data, byte_count(*dtype, shape)));
    }
  }
}

std::optional<Tensor> LayerWatch::read_layer(const std::string& name) {
  const auto found = kept_.find(name);
  return found != kept_.end() ? std::optional(found->second) : std::nullopt;
}

std::string LayerWatch::name_of(const TensorHandle& tensor) const {
  const Text letters = api_.tensor_name(&tensor);
  std::string_view name(letters.data(), letters.size());
  // The runtime writes each output to a copy first.
  constexpr std::string_view copy_mark = "_duplicate";
  if (name.ends_with(copy_mark)) name.remove_suffix(copy_mark.size());
  return std::string(name);
}

}  // namespace inferometer::mindspore
