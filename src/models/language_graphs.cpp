#include "models/language_graphs.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace inferometer {
namespace language_graphs {
namespace {

/// What stands in the name where the pattern has "%d"; empty if the name does not fit.
std::string_view layer_in(std::string_view name, std::string_view pattern) {
  const std::size_t mark = pattern.find("%d");
  if (mark == std::string_view::npos) return {};
  const std::string_view end = pattern.substr(mark + 2);
  if (name.size() <= mark + end.size() || !name.starts_with(pattern.substr(0, mark)) || !name.ends_with(end)) return {};
  const std::string_view layer = name.substr(mark, name.size() - mark - end.size());
  return parse_number<unsigned>(layer) ? layer : std::string_view();
}

/// The smaller of two limits, where 0 is none.
std::int64_t tighter(std::int64_t one, std::int64_t other) {
  return one == 0 || other == 0 ? std::max(one, other) : std::min(one, other);
}

/// The rows of the table that this input indexes; 0 if the graph shows none.
std::int64_t rows_indexed_by(const Entry& entry, const std::string& input) {
  const auto hint = entry.hints.find(input);
  const bool has_table = hint != entry.hints.end() && hint->second.high > 0 && !hint->second.is_choice;
  return has_table ? hint->second.high + 1 : 0;
}

std::int64_t positions_of(const Model& graph) {
  const Entry& entry = graph.entries.front();
  return tighter(entry.sizes.positions,
                 tighter(rows_indexed_by(entry, "position_ids"), rows_indexed_by(entry, "cache_position")));
}

std::int64_t vocabulary_of(const Entry& decoder, const LanguageConfig& config) {
  const TensorInfo* logits = tensor_named(decoder.outputs, "logits");
  if (logits != nullptr && !logits->shape.empty() && logits->shape.back() > 0) return logits->shape.back();
  return config.vocabulary != 0 ? config.vocabulary : rows_indexed_by(decoder, std::string(prompt_input));
}

std::vector<TensorInfo> request_inputs(const LanguageGraphs& graphs) {
  if (!graphs.encoder || tensor_named(graphs.encoder->entries.front().inputs, prompt_input) != nullptr)
    return {{std::string(prompt_input), DType::int64, {1, open_size}, {"", std::string(prompt_axis)}}};
  std::vector<TensorInfo> inputs = graphs.encoder->entries.front().inputs;
  for (TensorInfo& input : inputs) {
    const auto fix = [&](std::size_t axis, std::int64_t size) {
      if (axis >= input.shape.size() || input.shape[axis] != open_size || size == 0) return;
      input.shape[axis] = size;
      if (!input.dim_names.empty()) input.dim_names[axis].clear();
    };
    fix(0, 1);
    if (input.name == "input_features" && graphs.config.mel_bins != 0) {
      fix(1, graphs.config.mel_bins);
      fix(2, graphs.config.frames);
    }
    if (std::ranges::all_of(input.dim_names, &std::string::empty)) input.dim_names.clear();
  }
  return inputs;
}

bool takes_whole_prompts(const Entry& entry) {
  const TensorInfo* tokens = tensor_named(entry.inputs, prompt_input);
  return tokens != nullptr && tokens->shape.size() == 2 && tokens->shape[1] == open_size;
}

bool needs_encoder(const Entry& entry) {
  return std::ranges::any_of(entry.inputs, [](const TensorInfo& input) { return mentions(input.name, {"encoder"}); });
}

}  // namespace
}  // namespace language_graphs

const TensorInfo* tensor_named(std::span<const TensorInfo> tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
  return found != tensors.end() ? &*found : nullptr;
}

std::string present_name(const std::string& input, const LanguageConfig& config) {
  for (const CacheNames& names : config.cache_names) {
    const std::string_view layer = language_graphs::layer_in(input, names.past);
    if (!layer.empty()) return replaced(names.present, "%d", layer);
  }
  constexpr std::string_view past = "past_key_values.";
  return input.starts_with(past) ? "present." + input.substr(past.size()) : "";
}

bool is_cached_decoder(const Entry& entry, const LanguageConfig& config) {
  if (tensor_named(entry.inputs, prompt_input) == nullptr || tensor_named(entry.outputs, "logits") == nullptr)
    return false;
  if (entry.keeps_state) return tensor_named(entry.inputs, "beam_idx") != nullptr;
  return std::ranges::any_of(entry.inputs, [&](const TensorInfo& input) {
    const bool grows = input.shape.size() > 1 && std::count(input.shape.begin() + 1, input.shape.end(), open_size) != 0;
    return grows && !present_name(input.name, config).empty();
  });
}

LanguageModel describe_language(LanguageGraphs graphs) {
  using language_graphs::positions_of;
  using language_graphs::tighter;
  LanguageModel language{.vocabulary = language_graphs::vocabulary_of(graphs.decoder.entries.front(), graphs.config),
                         .context = tighter(graphs.config.context, positions_of(graphs.stepping_decoder())),
                         .has_encoder = graphs.encoder.has_value()};
  if (language.vocabulary == 0) {
    fail(ErrorKind::file, "the decoder leaves the number of its logits open. Put the export's config.json beside it");
  }
  if (graphs.encoder) graphs.encoder_context = tighter(graphs.config.encoder_context, positions_of(*graphs.encoder));
  graphs.inputs = language_graphs::request_inputs(graphs);
  language.graphs = std::make_shared<const LanguageGraphs>(std::move(graphs));
  return language;
}

void note_lone_decoder(const ModelSource& source, Model& model) {
  const Entry& entry = model.entries.front();
  if (!language_graphs::takes_whole_prompts(entry) || language_graphs::needs_encoder(entry)) return;
  // The files beside other models, such as BERT, are not ours to read.
  const auto is_past = [](const TensorInfo& input) { return mentions(input.name, {"past", "cache", "beam_idx"}); };
  if (std::ranges::none_of(entry.inputs, is_past) || tensor_named(entry.outputs, "logits") == nullptr) return;

  LanguageConfig config;
  try {
    config = read_language_config(source.path.parent_path(), source.parts);
  } catch (const Error& error) {
    if (!source.parts.empty()) throw;
    // One call of the graph needs none of these files.
    model.notices.push_back({"config_unread", format("it makes one call, and cannot generate: {}.", error.what())});
    return;
  }
  if (!is_cached_decoder(entry, config) || language_graphs::vocabulary_of(entry, config) == 0) return;
  model.language = describe_language({.decoder = model, .config = config});
  model.language->has_one_call = true;
  model.files.insert(model.files.end(), config.files.begin(), config.files.end());
}

}  // namespace inferometer
