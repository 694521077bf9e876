#include "adapters/megengine/network.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer::megengine {
namespace {

using TypePair = std::pair<DataType, DType>;
constexpr std::array<TypePair, 7> types{{
    {DataType::float32, DType::float32},
    {DataType::float16, DType::float16},
    {DataType::int32, DType::int32},
    {DataType::int16, DType::int16},
    {DataType::int8, DType::int8},
    {DataType::uint8, DType::uint8},
    {DataType::uint16, DType::uint16},
}};

DType dtype_of(const Layout& layout) {
  const auto found = std::ranges::find(types, layout.type, &TypePair::first);
  if (found == types.end()) {
    fail(ErrorKind::runtime, "MegEngine gave a tensor of the unknown type {}", static_cast<int>(layout.type));
  }
  return found->second;
}

Layout to_layout(const TensorInfo& input) {
  Layout layout{.rank = input.shape.size(), .type = std::ranges::find(types, input.dtype, &TypePair::second)->first};
  if (input.rank_known && (layout.rank == 0 || layout.rank >= layout.sizes.size())) {
    fail(ErrorKind::usage, "input '{}': MegEngine Lite takes 1 to {} axes; found {}", input.name,
         layout.sizes.size() - 1, describe(input));
  }
  std::ranges::copy(input.shape, layout.sizes.begin());
  return layout;
}

std::mutex slots_mutex;
std::set<int> slots_taken;

}  // namespace

CpuSlot::CpuSlot() {
  const std::lock_guard lock(slots_mutex);
  while (!slots_taken.insert(number_).second) ++number_;
}

CpuSlot::~CpuSlot() {
  const std::lock_guard lock(slots_mutex);
  slots_taken.erase(number_);
}

Network::Network(const Api& api, const Settings& settings, Tensor& graph, const std::vector<TensorInfo>& inputs,
                 const std::vector<TensorInfo>& device_outputs)
    : api_(api), handle_(nullptr, api.destroy_network), window_(nullptr, api.destroy_tensor) {
  std::vector<Io> shapes;
  shapes.reserve(inputs.size());
  for (const TensorInfo& input : inputs) {
    shapes.push_back({.name = input.name.c_str(), .is_host = settings.is_cpu() ? 1 : 0, .layout = to_layout(input)});
  }
  std::vector<Io> kept;
  kept.reserve(device_outputs.size());
  for (const TensorInfo& output : device_outputs) kept.push_back({.name = output.name.c_str(), .is_host = 0});
  NetworkHandle network = nullptr;
  api.check(api.make_network(&network, settings.config, {shapes.data(), kept.data(), shapes.size(), kept.size()}),
            "create a network");
  handle_.reset(network);
  if (!settings.is_cpu()) {
    // With a plain host tensor, the runtime would download into memory of its own, and copy from there.
    TensorHandle window = nullptr;
    const TensorRequest pinned{
        .is_pinned_host = 1, .device_type = settings.config.device_type, .device_id = settings.config.device_id};
    api.check(api.make_tensor(pinned, &window), "make a tensor");
    window_.reset(window);
  }

  if (settings.cpu_threads > 1) api.check(api.set_threads(network, settings.cpu_threads), "set its threads");
  if (settings.in_place) api.check(api.set_in_place(network), "switch to in-place mode");
  if (settings.tensorrt) api.check(api.use_tensorrt(network), "switch to TensorRT");
  if (settings.policy != 0) {
    api.check(api.set_policy(network, settings.policy), "set its policy for algorithms");
    // Second, because setting the policy resets these.
    api.check(api.set_batch_rules(network, settings.shared_batch, settings.equal_between_batches ? 1 : 0),
              "set its rules for batches");
  }
  if (settings.global_layout) api.check(api.enable_layout_transform(network), "switch to the global layout transform");
  api.check(api.load_model(network, graph.bytes().data(), graph.bytes().size()), "load the model");
  if (settings.workspace_limit)
    api.check(api.limit_workspace(network, *settings.workspace_limit), "limit its workspace");

  for (const Io& input : shapes) inputs_.push_back({.handle = find(input.name, Phase::input), .layout = input.layout});
  std::size_t count = 0;
  api.check(api.output_names(network, &count, nullptr), "count the outputs");
  std::vector<const char*> names(count);
  api.check(api.output_names(network, nullptr, names.data()), "name the outputs");
  for (const char* name : names) {
    // The runtime finds outputs only by name, so a second one of the same name would read as the first.
    if (std::ranges::count(output_names_, name) != 0) {
      fail(ErrorKind::file, "two outputs have the name '{}'. Dump the model with distinct output_names", name);
    }
    output_names_.emplace_back(name);
    outputs_.push_back(find(name, Phase::output));
  }
}

std::vector<TensorInfo> Network::outputs() const {
  std::vector<TensorInfo> infos;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Layout layout = layout_of(outputs_[i]);
    infos.push_back({.name = output_names_[i],
                     .dtype = dtype_of(layout),
                     .shape = Shape(layout.sizes.begin(), layout.sizes.begin() + layout.rank),
                     .rank_known = layout.rank > 0});
  }
  return infos;
}

bool Network::has_host_tensors() const {
  const auto on_device = [&](TensorHandle tensor) { return is_on_device(tensor); };
  return !std::ranges::all_of(inputs_, on_device, &Input::handle) || !std::ranges::all_of(outputs_, on_device);
}

void Network::resize_input(std::size_t index, TensorInfo declared, const Shape& shape) {
  Input& input = inputs_[index];
  declared.shape = shape;
  input.layout = to_layout(declared);
  input.replacement.reset(declared.dtype, shape);
  bind_input(index, input.replacement.bytes());
  input.is_bound = false;
}

void Network::write_input(std::size_t index, const Tensor& tensor) {
  Input& input = inputs_[index];
  if (input.is_bound) {
    input.replacement.reset(tensor.dtype(), tensor.shape());
    bind_input(index, input.replacement.bytes());
    input.is_bound = false;
  }
  if (tensor.size() == 0) return;
  if (!is_on_device(input.handle)) return copy_bytes(tensor.bytes(), memory_of(input.handle));
  api_.check(api_.copy_tensor(input.handle, window_on(input.layout, tensor.bytes().data())), "upload an input");
}

void Network::bind_input(std::size_t index, std::span<std::byte> memory) {
  Input& input = inputs_[index];
  api_.check(api_.reset_tensor(input.handle, input.layout, memory.data()), "bind an input");
  input.is_bound = true;
}

void Network::read_output(std::size_t index, Tensor& tensor) const {
  const Layout layout = layout_of(outputs_[index]);
  std::array<std::int64_t, std::tuple_size_v<decltype(layout.sizes)>> sizes{};
  std::ranges::copy(layout.sizes, sizes.begin());
  tensor.reset(dtype_of(layout), std::span(sizes).first(layout.rank));
  if (tensor.size() == 0) return;
  if (is_on_device(outputs_[index])) {
    api_.check(api_.copy_tensor(window_on(layout, tensor.bytes().data()), outputs_[index]), "download an output");
  } else {
    std::copy_n(memory_of(outputs_[index]), tensor.bytes().size(), tensor.bytes().begin());
  }
}

TensorHandle Network::find(const char* name, Phase phase) const {
  TensorHandle tensor = nullptr;
  api_.check(api_.find_tensor(handle(), name, phase, &tensor), "find a tensor");
  return tensor;
}

Layout Network::layout_of(TensorHandle tensor) const {
  Layout layout{};
  api_.check(api_.tensor_layout(tensor, &layout), "describe a tensor");
  return layout;
}

bool Network::is_on_device(TensorHandle tensor) const {
  if (!window_) return false;
  DeviceType device{};
  api_.check(api_.tensor_device(tensor, &device), "say where a tensor is");
  return device != DeviceType::cpu;
}

TensorHandle Network::window_on(const Layout& layout, const std::byte* memory) const {
  api_.check(api_.reset_tensor(window_.get(), layout, const_cast<std::byte*>(memory)), "use the given memory");
  return window_.get();
}

std::byte* Network::memory_of(TensorHandle tensor) const {
  void* memory = nullptr;
  api_.check(api_.tensor_memory(tensor, &memory), "reach a tensor's memory");
  return static_cast<std::byte*>(memory);
}

}  // namespace inferometer::megengine
