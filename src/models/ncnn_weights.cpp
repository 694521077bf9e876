#include <algorithm>
#include <array>
#include <optional>

#include "core/byte_reader.hpp"
#include "models/ncnn_graph.hpp"

// ncnn's .bin file: the arrays of each layer in turn, with no names or sizes. What each type of layer reads follows
// its `load_model`, and the numbers of its settings are those of ncnn's docs/developer-guide/operators.md.

namespace inferometer::ncnn {
namespace {

struct StoredArray {
  std::int64_t count = 0;
  bool tagged = false;  ///< Four bytes before it tell its type. Other arrays are f32.
};
using Arrays = std::vector<StoredArray>;

StoredArray tagged(std::int64_t count) { return {count, true}; }

/// It stays far beyond the size of any file, rather than overflow.
std::int64_t product(std::initializer_list<std::int64_t> sizes) {
  double result = 1;
  for (const std::int64_t size : sizes) result *= static_cast<double>(size);
  return static_cast<std::int64_t>(std::clamp(result, -1.0, 1e15));
}

bool has_no_weights(std::string_view type) {
  static const std::vector<std::string> types = split(
      "AbsVal ArgMax BinaryOp BNLL Cast CELU Clip Concat CopyTo Crop CumulativeSum DeepCopy DetectionOutput Diag "
      "Dropout Einsum Eltwise ELU Erf Exp ExpandDims Flatten Flip Fold GELU GLU GridSample HardSigmoid HardSwish Input "
      "Interp InverseSpectrogram Log LRN MatMul Mish MVN Noop Packing Permute PixelShuffle Pooling Pooling1D Pooling3D "
      "Power PriorBox Proposal PSROIPooling Reduction ReLU Reorg Reshape ROIAlign ROIPooling RotaryEmbed SDPA SELU "
      "Shrink ShuffleChannel Sigmoid Slice Softmax Softplus Spectrogram Split SPP Squeeze StatisticsPooling Swish TanH "
      "Threshold Tile UnaryOp Unfold YoloDetectionOutput Yolov3DetectionOutput",
      ' ');
  return std::ranges::count(types, type) != 0;
}

bool is_convolution(std::string_view type) {
  if (type.ends_with("1D") || type.ends_with("3D")) type.remove_suffix(2);
  if (type.ends_with("DepthWise")) type.remove_suffix(9);
  return type == "Convolution" || type == "Deconvolution" || type == "DeformableConv2D";
}

Arrays of_convolution(const Layer& layer) {
  const bool may_be_dynamic = !layer.type.ends_with("3D") && layer.type != "DeformableConv2D";
  if (may_be_dynamic && layer.number(layer.type.starts_with("Deconvolution") ? 28 : 19) != 0) return {};
  Arrays arrays{tagged(layer.number(6)), {layer.number(5) != 0 ? layer.number(0) : 0}};
  if (layer.type != "Convolution" && layer.type != "ConvolutionDepthWise") return arrays;
  if (const std::int64_t scales = layer.number(8); scales != 0) {
    const std::int64_t of_groups = scales % 100 == 1 ? layer.number(7, 1) : 1;
    arrays.push_back({(layer.type == "Convolution" ? layer.number(0) : of_groups) + (scales > 100 ? 2 : 1)});
  }
  return arrays;
}

Arrays of_recurrent(const Layer& layer) {
  const std::int64_t outputs = layer.number(0);
  const std::int64_t directions = layer.number(2) == 2 ? 2 : 1;
  const std::int64_t hidden = layer.type == "LSTM" ? layer.number(3, outputs) : outputs;
  const std::int64_t gates = layer.type == "LSTM" ? 4 : layer.type == "GRU" ? 3 : 1;
  Arrays arrays{tagged(layer.number(1)), tagged(product({hidden, gates == 1 ? 1 : 4, directions})),
                tagged(product({outputs, hidden, gates, directions}))};
  if (hidden != outputs) arrays.push_back(tagged(product({hidden, outputs, directions})));
  if (layer.number(8) != 0) arrays.push_back({product({2, hidden, gates, directions})});
  return arrays;
}

Arrays of_gemm(const Layer& layer) {
  const std::int64_t m = layer.number(7);
  const std::int64_t n = layer.number(8);
  const std::int64_t k = layer.number(9);
  Arrays arrays;
  if (layer.number(4) == 1) arrays.push_back(tagged(m * k));
  if (layer.number(5) == 1) arrays.push_back(tagged(n * k));
  if (const std::int64_t broadcast = layer.number(10); layer.number(6) == 1 && broadcast != -1) {
    arrays.push_back(tagged(broadcast == 0 ? 1 : broadcast == 3 ? m * n : broadcast == 4 ? n : m));
  }
  return arrays;
}

Arrays of_attention(const Layer& layer) {
  const std::int64_t width = layer.number(0);
  const std::int64_t query_weights = layer.number(2);
  return {tagged(query_weights),
          {width},
          tagged(width * layer.number(3, width)),
          {width},
          tagged(width * layer.number(4, width)),
          {width},
          tagged(query_weights),
          {query_weights / std::max<std::int64_t>(width, 1)}};
}

Arrays of_constant(const Layer& layer) {
  const auto size = [&](int key) { return layer.number(key) != 0 ? layer.number(key) : 1; };
  if (std::ranges::all_of(std::array{0, 1, 2, 11}, [&](int key) { return layer.number(key) == 0; })) return {};
  return {{product({size(0), size(1), size(2), size(11)}), layer.number(21, 1) == 0}};
}

/// Nothing for a layer that only the runtime knows.
std::optional<Arrays> arrays_of(const Layer& layer) {
  const std::string_view type = layer.type;
  const auto of = [&](int key, std::int64_t fallback = 0) { return layer.number(key, fallback); };
  const auto floats = [](std::int64_t count) { return Arrays{StoredArray{count}}; };
  if (has_no_weights(type)) return Arrays{};
  if (is_convolution(type)) return of_convolution(layer);
  if (type == "InnerProduct") return Arrays{tagged(of(2)), {of(1) != 0 ? of(0) : 0}, {of(8) != 0 ? of(0) + 1 : 0}};
  if (type == "Embed") return Arrays{tagged(of(3)), {of(2) != 0 ? of(0) : 0}, {of(18) != 0 ? 1 : 0}};
  if (type == "LSTM" || type == "GRU" || type == "RNN") return of_recurrent(layer);
  if (type == "Gemm" && of(18) == 0) return of_gemm(layer);
  if (type == "MultiHeadAttention" && of(18) == 0) return of_attention(layer);
  if (type == "MemoryData") return of_constant(layer);
  if (type == "BatchNorm") return floats(4 * of(0));
  if (type == "Bias" || type == "PReLU") return floats(of(0));
  if (type == "Scale") return floats(of(0) == -233 ? 0 : of(0) * (of(1) != 0 ? 2 : 1));
  if (type == "InstanceNorm" || type == "LayerNorm") return floats(of(2, 1) != 0 ? 2 * of(0) : 0);
  if (type == "GroupNorm") return floats(of(3, 1) != 0 ? 2 * of(1) : 0);
  if (type == "RMSNorm") return floats(of(2, 1) != 0 ? of(0) : 0);
  if (type == "Normalize") return floats(of(3));
  if (type == "Padding") return floats(of(6));
  if (type == "Quantize") return floats(of(0, 1));
  if (type == "Dequantize") return floats(of(0, 1) + of(1));
  if (type == "Requantize") return floats(of(0, 1) + of(1, 1) + of(2));
  return std::nullopt;
}

constexpr std::uint32_t half_tag = 0x01306B47;

std::uint64_t stored_size(std::uint32_t tag, std::uint64_t count) {
  constexpr std::uint32_t int8_tag = 0x000D4B38;
  constexpr std::uint32_t float_tag = 0x0002C056;
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  if (tag == 0 || tag == float_tag) return 4 * count;
  if (tag == half_tag) return padded(2 * count);
  // Any other tag stands for a table of 256 floats, and a byte that indexes it for each value.
  return padded(count) + (tag == int8_tag ? 0 : 256 * sizeof(float));
}

}  // namespace

bool needs_weights(const Graph& graph) {
  return std::ranges::any_of(graph.layers, [](const Layer& layer) {
    return std::ranges::any_of(arrays_of(layer).value_or(Arrays{}), &StoredArray::count);
  });
}

std::vector<std::size_t> check_weights(const Graph& graph, Bytes weights) {
  constexpr std::string_view advice = "Use the .bin file that was made with this .param file";
  std::vector<std::size_t> halves;
  ByteReader reader(weights);
  for (std::size_t i = 0; i < graph.layers.size(); ++i) {
    const Layer& layer = graph.layers[i];
    const std::optional<Arrays> arrays = arrays_of(layer);
    if (!arrays) return halves;
    const auto require = [&](std::uint64_t size) {
      if (size <= reader.rest().size()) return;
      fail(ErrorKind::file, "the weights are too short: their {} bytes end within layer '{}', number {} of {}. {}",
           weights.size(), layer.name, i + 1, graph.layers.size(), advice);
    };
    for (const StoredArray& array : *arrays) {
      if (array.count < (array.tagged ? 1 : 0)) {
        fail(ErrorKind::file, "layer '{}': its settings give it {} weights", layer.name, array.count);
      }
      require(array.count);
      if (array.tagged) require(sizeof(std::uint32_t));
      const std::uint32_t tag = array.tagged ? reader.read<std::uint32_t>() : 0;
      if (tag == half_tag) halves.push_back(i);
      require(stored_size(tag, array.count));
      reader.take(stored_size(tag, array.count));
    }
  }
  if (!reader.rest().empty()) {
    fail(ErrorKind::file, "the weights are too long: expected {} bytes for these layers; found {}. {}",
         weights.size() - reader.rest().size(), weights.size(), advice);
  }
  return halves;
}

}  // namespace inferometer::ncnn
