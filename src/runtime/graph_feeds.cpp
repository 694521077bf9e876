#include "runtime/graph_feeds.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace graph_feeds {
namespace {

struct KnownInput {
  std::string_view name;
  Feed feed;
  std::size_t rank;
};

constexpr std::array<KnownInput, 9> known_inputs{{{"input_ids", Feed::tokens, 2},
                                                  {"attention_mask", Feed::mask, 2},
                                                  {"position_ids", Feed::positions, 2},
                                                  {"cache_position", Feed::positions, 1},
                                                  {"decoder_attention_mask", Feed::mask, 2},
                                                  {"encoder_attention_mask", Feed::prompt_mask, 2},
                                                  {"beam_idx", Feed::beam, 1},
                                                  {"use_cache_branch", Feed::has_cache, 1},
                                                  {"encoder_hidden_states", Feed::encoded, 3}}};

[[noreturn]] void refuse(const Model& graph, const TensorInfo& input, std::string_view reason) {
  fail(ErrorKind::unavailable,
       "{}: cannot generate tokens with the input '{}' {}: {}. To time one call, name this file and give its data with "
       "--input",
       graph.file().string(), input.name, describe(input), reason);
}

Feed feed_by_name(const Model& graph, const TensorInfo& input) {
  const auto* known = std::ranges::find(known_inputs, input.name, &KnownInput::name);
  if (known == known_inputs.end()) refuse(graph, input, "what it should hold is not known");
  // A mask of real numbers may be one that is added, where ones would be wrong.
  const bool has_type = known->feed == Feed::has_cache ? input.dtype == DType::boolean
                        : known->feed == Feed::encoded ? true
                                                       : input.dtype == DType::int64 || input.dtype == DType::int32;
  if (!has_type) refuse(graph, input, known->feed == Feed::has_cache ? "expected bool" : "expected i32 or i64");
  if (input.shape.size() != known->rank) refuse(graph, input, "expected " + count_of(known->rank, "axis", "axes"));
  return known->feed;
}

/// The axis along which a cache grows: the only open one after the batch, or the only one that is named as a length.
std::optional<std::size_t> length_axis(const TensorInfo& cache) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 1; axis < cache.shape.size(); ++axis) {
    if (cache.shape[axis] == open_size) axes.push_back(axis);
  }
  if (axes.size() > 1) {
    std::erase_if(axes, [&](std::size_t axis) {
      return cache.dim_names.empty() || !mentions(cache.dim_names[axis], {"seq", "length"});
    });
  }
  return axes.size() == 1 ? std::optional(axes.front()) : std::nullopt;
}

Shape empty_cache(const Model& graph, const TensorInfo& cache, const LanguageConfig& config) {
  const auto length = length_axis(cache);
  if (!length) refuse(graph, cache, "expected one open axis for the tokens in the cache");
  Shape shape = cache.shape;
  // Old exports of BLOOM and Falcon fold the heads into the batch.
  if (shape[0] == open_size && (cache.dim_names.empty() || !mentions(cache.dim_names[0], {"head"}))) shape[0] = 1;
  if (shape.size() == 4 && length == 2) {
    if (shape[1] == open_size && config.cache_heads != 0) shape[1] = config.cache_heads;
    if (shape[3] == open_size && config.head_size != 0) shape[3] = config.head_size;
  }
  shape[*length] = 0;
  if (std::ranges::count(shape, open_size) != 0)
    refuse(graph, cache, "no genai_config.json or config.json beside it gives its heads and their size");
  return shape;
}

GraphInput plan_cache(const LanguageGraphs& graphs, const Model& decoder, const TensorInfo& input) {
  GraphInput plan{.info = input, .source = present_name(input.name, graphs.config)};
  plan.feed = graphs.encoder && mentions(input.name, {".encoder."}) ? Feed::encoder_cache : Feed::cache;
  const auto require_source = [&](const Model& graph) {
    const TensorInfo* output = tensor_named(graph.entries.front().outputs, plan.source);
    if (output != nullptr && output->dtype == input.dtype) return;
    refuse(decoder, input,
           format("{} has no output '{}' of that type to feed it", graph.file().filename().string(), plan.source));
  };
  require_source(graphs.decoder);
  if (plan.feed == Feed::cache) require_source(decoder);
  if (&decoder == &graphs.decoder) plan.empty = empty_cache(decoder, input, graphs.config);
  return plan;
}

bool encodes_tokens(const LanguageGraphs& graphs) {
  return graphs.encoder && tensor_named(graphs.inputs, prompt_input) != nullptr;
}

}  // namespace
}  // namespace graph_feeds

std::vector<GraphInput> plan_encoder_inputs(const LanguageGraphs& graphs) {
  const Model& encoder = graphs.encoder.value();
  std::vector<GraphInput> plan;
  for (const TensorInfo& input : encoder.entries.front().inputs) {
    if (!graph_feeds::encodes_tokens(graphs)) {
      plan.push_back({input, Feed::request_input});
      continue;
    }
    const Feed feed = graph_feeds::feed_by_name(encoder, input);
    if (feed != Feed::tokens && feed != Feed::mask && feed != Feed::positions)
      graph_feeds::refuse(encoder, input, "only a decoder is expected to take it");
    plan.push_back({input, feed});
  }
  return plan;
}

std::vector<GraphInput> plan_decoder_inputs(const LanguageGraphs& graphs, const Model& decoder) {
  const std::vector<TensorInfo>& inputs = decoder.entries.front().inputs;
  std::vector<GraphInput> plan;
  for (const TensorInfo& input : inputs) {
    if (!present_name(input.name, graphs.config).empty()) {
      plan.push_back(graph_feeds::plan_cache(graphs, decoder, input));
      continue;
    }
    const Feed feed = graph_feeds::feed_by_name(decoder, input);
    if ((feed == Feed::encoded && !graphs.encoder) ||
        (feed == Feed::prompt_mask && !graph_feeds::encodes_tokens(graphs)))
      graph_feeds::refuse(decoder, input, "the model has no encoder of tokens to go with it");
    if (input.name == "attention_mask" && graph_feeds::encodes_tokens(graphs) &&
        tensor_named(inputs, "encoder_attention_mask") == nullptr)
      graph_feeds::refuse(decoder, input, "it could be the mask of the encoder or of the decoder");
    plan.push_back({input, feed});
  }
  return plan;
}

}  // namespace inferometer
