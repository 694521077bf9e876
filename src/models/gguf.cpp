// A GGUF model: what its keys say of it, and the further files of a split one.

#include <algorithm>

#include "core/errors.hpp"
#include "models/external_weights.hpp"
#include "models/format.hpp"
#include "models/gguf_file.hpp"

namespace inferometer {
namespace gguf {
namespace {

/// What the file holds, if that is not a model that makes one token after another.
std::string_view other_content(const GgufFile& file, const std::string& architecture) {
  const auto is_of_family = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, architecture) != 0;
  };
  const std::string_view type = file.text("general.type");
  if (type == "adapter") return "an adapter, such as a LoRA, which must first be merged into its model";
  if (type == "imatrix") return "an importance matrix";
  if (type == "mmproj" || architecture == "clip") return "a projector, which feeds pictures or sound to another model";
  if (architecture == "controlvector") return "a control vector";
  if (architecture == "t5") return "an encoder and decoder, which is supported only as an ONNX export";
  if (is_of_family({"dream", "llada", "llada-moe", "rnd1"})) return "a diffusion model";
  if (is_of_family({"eagle3", "dflash", "gemma4-assistant"})) return "a draft model, which runs only beside another";
  if (architecture.find("bert") != std::string::npos || architecture.starts_with("gemma-embedding") ||
      is_of_family({"t5encoder", "llama-embed"}) || file.integer(architecture + ".pooling_type") > 0 ||
      file.integer(architecture + ".attention.causal") == 0) {
    return "an embedding or ranking model";
  }
  if (architecture.empty()) return "tensors of no named architecture";
  if (file.text("tokenizer.ggml.model").empty()) return "a model with no vocabulary";
  if (file.integer("split.tensors.count").value_or(static_cast<std::int64_t>(file.tensor_count())) == 0)
    return "a vocabulary with no weights";
  return {};
}

LanguageModel read_language(const GgufFile& file) {
  const std::string architecture(file.text("general.architecture"));
  if (const std::string_view content = other_content(file, architecture); !content.empty())
    fail(ErrorKind::file, "expected a GGUF model that generates tokens one by one; found {}", content);
  const std::string_view tokenizer = file.text("tokenizer.ggml.model");
  const bool has_tokenizer = tokenizer != "none" && tokenizer != "no_vocab";
  const auto vocabulary = has_tokenizer ? file.text_count(gguf_tokens_key) : file.integer(architecture + ".vocab_size");
  const std::int64_t context = file.integer(architecture + ".context_length").value_or(0);
  if (vocabulary.value_or(0) < 1 || vocabulary > INT32_MAX || context < 0) {
    fail(ErrorKind::file, "the file is damaged: it has a vocabulary of {} tokens and a context of {}",
         vocabulary.value_or(0), context);
  }
  return {.vocabulary = vocabulary.value_or(0), .context = context, .has_own_tokenizer = has_tokenizer};
}

std::string split_suffix(std::int64_t index, std::int64_t count) {
  return format("-{:05}-of-{:05}.gguf", index + 1, count);
}

/// llama.cpp finds the other files of a split model by their names, beside the first.
std::vector<ModelFile> find_splits(const ModelSource& source, const GgufFile& first) {
  const std::int64_t count = first.integer("split.count").value_or(1);
  if (count <= 1) return {};
  if (count > UINT16_MAX) fail(ErrorKind::file, "the file is damaged: it says that it is one of {} files", count);
  if (first.integer("split.no") != 0) {
    fail(ErrorKind::file, "this is a later file of a split model. Name the first, which ends in {}",
         split_suffix(0, count));
  }
  std::string stem = source.path.filename();
  if (!stem.ends_with(split_suffix(0, count))) {
    fail(ErrorKind::file, "this is the first of {} files, which are found by name. Give it a name that ends in {}",
         count, split_suffix(0, count));
  }
  stem.resize(stem.size() - split_suffix(0, count).size());
  ExternalWeights weights(source);
  for (std::int64_t index = 1; index < count; ++index) weights.require(stem + split_suffix(index, count), 0, 1);
  std::vector<ModelFile> files = weights.files();
  std::uint64_t tensors = first.tensor_count();
  for (std::int64_t index = 1; index < count; ++index) {
    const MappedFile mapped(files[index].path);
    with_context(files[index].path.string(), [&] {
      const GgufFile split(mapped.bytes());
      if (split.integer("split.no") != index || split.integer("split.count") != count)
        fail(ErrorKind::file, "expected file {} of {} of the split model; found another", index + 1, count);
      tensors += split.tensor_count();
    });
  }
  if (const auto expected = first.integer("split.tensors.count").value_or(0); !std::cmp_equal(expected, tensors))
    fail(ErrorKind::file, "its files are not of one model: expected {} tensors in all, found {}", expected, tensors);
  return files;
}

bool recognise(const ModelSource& source) { return has_magic(source.bytes, 0, "GGUF"); }

Model read(const ModelSource& source) {
  const GgufFile file(source.bytes);
  Model model{.files = find_splits(source, file)};
  const LanguageModel language = read_language(file);
  model.language = language;
  model.entries.push_back(
      {.name = "main",
       .inputs = {{std::string(prompt_input), DType::int64, {1, open_size}, {"", std::string(prompt_axis)}}},
       .outputs = {{"logits", DType::float32, {1, language.vocabulary}}},
       .hints = {{std::string(prompt_input),
                  {0, language.vocabulary - 1, format("indexes a table of {} rows", language.vocabulary)}}},
       .sizes = {.positions = language.context}});
  return model;
}

}  // namespace
}  // namespace gguf

extern const Format gguf_format{.name = "gguf", .recognise = gguf::recognise, .read = gguf::read};

}  // namespace inferometer
