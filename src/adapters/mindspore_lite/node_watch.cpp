#include "adapters/mindspore_lite/node_watch.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/output_file.hpp"

namespace inferometer::mindspore {
namespace {

std::string_view type_name(int code) {
  static const std::map<int, std::string_view> names{
      {12, "String"}, {30, "Bool"},   {32, "Int8"},   {33, "Int16"},   {34, "Int32"},   {35, "Int64"},  {37, "UInt8"},
      {38, "UInt16"}, {39, "UInt32"}, {40, "UInt64"}, {42, "Float16"}, {43, "Float32"}, {44, "Float64"}};
  const auto found = names.find(code);
  return found == names.end() ? "" : found->second;
}

/// With the separator before it.
std::string_view layout_name(std::int64_t code) {
  constexpr std::array<std::string_view, 16> names{"_NCHW", "_NHWC",   "_NHWC4", "_HWKC", "_HWCK", "_KCHW",
                                                   "_CKHW", "_KHWC",   "_CHWK",  "_HW",   "_HW4",  "_NC",
                                                   "_NC4",  "_NC4HW4", "",       "_NCDHW"};
  return code >= 0 && code < std::ssize(names) ? names.at(code) : "";
}

}  // namespace

NodeWatch::NodeWatch(const Api& api, const Request& request) : api_(api), instruments_(request.instruments) {
  if (instruments_.layers) layers_.emplace(api, request);
  if (!instruments_.profile && instruments_.dumps.empty() && !layers_) return;
  before_ = [this](const Tensors& inputs, const Tensors& /*outputs*/, const NodeFacts& node) {
    const std::lock_guard lock(mutex_);
    dump("input", inputs, node);
    Clock::time_point& start = starts_[std::this_thread::get_id()];
    start = Clock::now();
    return true;
  };
  after_ = [this](const Tensors& inputs, const Tensors& outputs, const NodeFacts& node) {
    const auto end = Clock::now();
    const std::lock_guard lock(mutex_);
    dump("output", outputs, node);
    if (layers_) layers_->add_node(inputs, outputs, node);
    if (!instruments_.profile) return true;
    const Clock::time_point start = starts_[std::this_thread::get_id()];
    const auto on_device = std::chrono::round<Nanoseconds>(std::chrono::duration<double, std::milli>(node.device_ms));
    calls_.push_back({.name = node.name,
                      .type = node.type,
                      .time = node.device_ms > 0 ? on_device : end - start,
                      .start = start - run_start_,
                      .opaque = std::string_view(node.type) == "Custom"});
    return true;
  };
}

void NodeWatch::dump(const std::string& side, const Tensors& tensors, const NodeFacts& node) try {
  if (instruments_.dumps.empty()) return;
  const auto folder = instruments_.dumps.find(format("operator_{}s", side));
  if (folder == instruments_.dumps.end()) return;
  std::string stem = node.name;
  std::ranges::replace(stem, '/', '.');
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const TensorHandle& tensor = tensors[i];
    // The runtime frees weights that it has packed.
    const auto* data = static_cast<const std::byte*>(api_.existing_data(&tensor).get());
    if (data == nullptr) continue;
    std::string name = format("{}_{}_{}_shape_", stem, side, i);
    for (const std::int64_t size : api_.tensor_shape(&tensor)) name += format("{}_", size);
    name += format("{}{}.bin", type_name(api_.tensor_type(&tensor)), layout_name(api_.tensor_layout(&tensor)));
    OutputFile file(folder->second / name);
    file.write(Bytes(data, api_.tensor_size(&tensor)));
    file.commit();
  }
} catch (const Error&) {
  failure_ = std::current_exception();
}

}  // namespace inferometer::mindspore
