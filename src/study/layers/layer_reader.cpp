#include "study/layers/layer_reader.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/exit_code.hpp"

namespace inferometer {
namespace {

/// A runtime's arena may take twice the size of the outputs, so they get less than half of its own peak.
constexpr double share_of_own_memory = 0.4;
/// Each batch loads the model again, which a few megabytes are not worth.
constexpr double least_batch_bytes = 24e6;

}  // namespace

LayerReader::LayerReader(ComparedSubject& subject, SharedCases& cases) : subject_(subject), cases_(cases) {
  for (const Precision each : subject.resolved->output_precisions()) precision_ = std::max(precision_, each);
  try {
    start({.lists = true});
    run(cases.largest());
    layers_ = subject_.target->list_layers();
  } catch (const Error&) {
    stop();
    throw;
  }
  stop();
  // A runtime's own hook tells only the tensors' names.
  for (Layer& layer : layers_) {
    const auto& outputs = subject.resolved->signature().outputs;
    if (layer.outputs.empty() && std::ranges::count(outputs, layer.name, &TensorInfo::name) != 0)
      layer.outputs = {layer.name};
  }
}

std::uint64_t LayerReader::room() const {
  const double bytes = share_of_own_memory * static_cast<double>(subject_.entry.memory.peak_bytes);
  return static_cast<std::uint64_t>(std::max(bytes, least_batch_bytes)) / sizeof(float);
}

void LayerReader::expose(std::span<const std::size_t> layers, std::span<const std::size_t> unfused) {
  LayerRequest request;
  for (const std::size_t layer : layers) request.wanted.push_back(layers_[layer].name);
  for (const std::size_t layer : unfused) request.unfused.push_back(layers_[layer].name);
  start(std::move(request));
}

void LayerReader::start(LayerRequest request) {
  stop();
  request.folder = folder_.path();
  subject_.target = subject_.resolved->start_for_layers(std::move(request));
  subject_.fed.reset();
  subject_.stream_position = 0;
}

bool LayerReader::run(std::size_t case_index) try {
  cases_.run_once(subject_, case_index, Timed::compute);
  return true;
} catch (const Error& error) {
  if (case_index < cases_.size() || (exit_code_of(error.kind()) != refused && error.kind() != ErrorKind::runtime))
    throw;
  return false;
}

std::optional<Reference> LayerReader::read(std::size_t layer) {
  auto tensor = subject_.target->read_layer(layers_[layer].name);
  if (!tensor) return std::nullopt;
  return Reference{.name = layers_[layer].name,
                   .tensor = std::move(*tensor),
                   .quantization = layers_[layer].quantization,
                   .precision = precision_};
}

std::vector<std::vector<std::size_t>> in_batches(std::span<const std::size_t> items,
                                                 const std::function<double(std::size_t)>& load_of) {
  std::vector<std::vector<std::size_t>> batches;
  double load = 0;
  for (const std::size_t item : items) {
    load += load_of(item);
    if (batches.empty() || load > 1) {
      batches.emplace_back();
      load = load_of(item);
    }
    batches.back().push_back(item);
  }
  return batches;
}

}  // namespace inferometer
