#include "models/language_folder.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "models/language_graphs.hpp"

namespace inferometer {

extern const Format onnx_format;
extern const Format openvino_ir_format;

namespace language_folder {
namespace {

/// The graphs of one form of a model, by stem: decoder_model_q4.onnx is the "decoder_model" of the variant "_q4".
using Variant = std::map<std::string_view, fs::path>;
/// By the end that the names share, with the extension.
using Variants = std::map<std::string, Variant>;

/// A stem comes before those that it starts with.
constexpr std::array<std::string_view, 5> stems{"decoder_model_merged", "decoder_with_past_model", "decoder_model",
                                                "encoder_model", "model"};

/// The graph that makes the first step. A split pair goes before a merged graph, which not every runtime compiles.
const fs::path* decoder_of(const Variant& variant) {
  const char* pair = variant.contains("decoder_with_past_model") ? "decoder_model" : "";
  for (const char* stem : {"model", pair, "decoder_model_merged", "decoder_model"}) {
    if (const auto found = variant.find(stem); found != variant.end()) return &found->second;
  }
  return nullptr;
}

Variants find_variants(const fs::path& folder) {
  Variants variants;
  for (const auto& [prefix, pattern] : {std::pair("", "*.onnx"), std::pair("openvino_", "openvino_*.xml")}) {
    for (const fs::path& path : find_files(folder, pattern)) {
      const std::string name = path.filename().string().substr(std::string_view(prefix).size());
      const auto* stem = std::ranges::find_if(stems, [&](std::string_view each) { return name.starts_with(each); });
      if (stem != stems.end()) variants[name.substr(stem->size())][*stem] = path;
    }
  }
  std::erase_if(variants, [](const auto& each) { return decoder_of(each.second) == nullptr; });
  return variants;
}

const Variant& choose(const Variants& variants) {
  if (variants.size() == 1) return variants.begin()->second;
  const bool is_onnx = variants.contains(".onnx");
  if (is_onnx != variants.contains(".xml")) return variants.at(is_onnx ? ".onnx" : ".xml");
  std::vector<std::string> names;
  for (const auto& [end, variant] : variants) names.push_back(decoder_of(variant)->filename());
  fail(ErrorKind::file,
       "the folder holds several forms of a model: {}. Name one of these files, or put the graphs of one form in a "
       "folder of their own, with the JSON files",
       join(names));
}

Model read_graph(const fs::path& path) {
  const MappedFile file(path);
  const Parts no_parts;
  const ModelSource source{path, file.bytes(), no_parts, &file};
  for (const Format* format : {&openvino_ir_format, &onnx_format}) {
    if (file.bytes().empty() || !format->recognise(source)) continue;
    Model graph = with_context(path.filename().string(), [&] { return format->read(source); });
    graph.format = format->name;
    return graph;
  }
  // The general reader says best what the file is instead.
  fail(ErrorKind::file, "{}: expected ONNX or OpenVINO IR; found the {} format", path.filename().string(),
       read_model(path).format);
}

LanguageGraphs read_graphs(const Variant& variant, LanguageConfig config) {
  const fs::path& first = *decoder_of(variant);
  LanguageGraphs graphs{.decoder = read_graph(first), .config = std::move(config)};
  const auto has_cache = [&](const Model& graph) { return is_cached_decoder(graph.entries.front(), graphs.config); };
  if (!has_cache(graphs.decoder) && variant.contains("decoder_with_past_model"))
    graphs.later_decoder = read_graph(variant.at("decoder_with_past_model"));
  if (!has_cache(graphs.stepping_decoder())) {
    fail(ErrorKind::file,
         "this is a folder, and its {} is no decoder with a KV cache, from input_ids to logits. Name the file inside "
         "it to time one call. To generate tokens, export with a task that ends in -with-past",
         graphs.stepping_decoder().file().filename().string());
  }
  if (tensor_named(graphs.decoder.entries.front().inputs, "encoder_hidden_states") == nullptr) return graphs;

  if (!variant.contains("encoder_model")) {
    fail(ErrorKind::file, "{} needs an encoder, and the folder has no encoder_model of the same form. Copy it there",
         first.filename().string());
  }
  graphs.encoder = read_graph(variant.at("encoder_model"));
  if (!graphs.config.start_token) {
    fail(ErrorKind::file,
         "expected decoder_start_token_id in config.json or generation_config.json, to start the decoder from. Copy "
         "the export's JSON files there");
  }
  return graphs;
}

void add_graph(const Model& graph, const std::string& role, Model& model) {
  if (graph.format != model.format) {
    fail(ErrorKind::file, "{}: expected the {} format, as the decoder has; found {}", graph.file().filename().string(),
         model.format, graph.format);
  }
  for (const ModelFile& file : graph.files) {
    if (std::ranges::count(model.files, file.path, &ModelFile::path) == 0)
      model.files.push_back({file.role == "model" ? role : file.role, file.path});
  }
  for (const Notice& notice : graph.notices) add_notice(model.notices, notice);
}

Model join_graphs(LanguageModel language, const Parts& parts) {
  const LanguageGraphs& graphs = *language.graphs;
  Model model{.format = graphs.decoder.format};
  add_graph(graphs.decoder, "model", model);
  if (graphs.later_decoder) add_graph(*graphs.later_decoder, "later_decoder", model);
  if (graphs.encoder) add_graph(*graphs.encoder, "encoder", model);
  for (const auto& [role, path] : parts) {
    if (model.has_file(role))
      fail(ErrorKind::usage, "--part {}: an export's graphs and weights cannot be replaced. Copy the file there", role);
  }
  model.files.insert(model.files.end(), graphs.config.files.begin(), graphs.config.files.end());
  model.entries.push_back(
      {.name = "main", .inputs = graphs.inputs, .outputs = {{"logits", DType::float32, {1, language.vocabulary}}}});
  model.language = std::move(language);
  return model;
}

}  // namespace
}  // namespace language_folder

std::optional<Model> read_language_folder(const fs::path& folder, const Parts& parts) {
  for (const fs::path& place : {folder, folder / "onnx"}) {
    language_folder::Variants variants = language_folder::find_variants(place);
    if (std::error_code ignored; variants.empty() && !fs::exists(place / "genai_config.json", ignored)) continue;
    const LanguageConfig config = read_language_config(place, parts);
    if (const fs::path named = config.decoder_file; !named.empty()) {
      if (named != named.filename()) {
        fail(ErrorKind::file, "genai_config.json: expected the name of a file beside it as the decoder; found '{}'",
             config.decoder_file);
      }
      variants = {{"", {{"model", place / named}}}};
    }
    if (variants.empty()) continue;
    return language_folder::join_graphs(
        describe_language(language_folder::read_graphs(language_folder::choose(variants), config)), parts);
  }
  return std::nullopt;
}

}  // namespace inferometer
