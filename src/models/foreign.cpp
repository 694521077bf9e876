#include "models/foreign.hpp"

#include <array>

#include "core/errors.hpp"
#include "models/torch_archive.hpp"

namespace inferometer {
namespace {

struct Lookalike {
  std::string_view magic;
  std::string_view verdict;
};

constexpr std::string_view pickle =
    "this is a Python pickle, such as a training checkpoint, not a model. Export the network for inference";

constexpr std::string_view checkpoint =
    "this is a pickled PyTorch checkpoint, from torch.save. Loading one can run any code, so it is never loaded. Build "
    "the module in a Python file and name it as FILE.py:NAME, or export it with torch.export.save";

/// Before PyTorch 1.6, torch.save began with a pickle of this number.
constexpr std::string_view checkpoint_magic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// An archive that is cut short is an error here, as no format can recognise it.
bool is_checkpoint(Bytes bytes) {
  if (has_magic(bytes, 0, "PK\3\4")) return TorchArchive(bytes).is_checkpoint();
  return has_magic(bytes, 0, "\x80") && as_text(bytes).substr(0, 32).find(checkpoint_magic) != std::string_view::npos;
}

constexpr std::array<Lookalike, 13> lookalikes{{
    {"version https://git-lfs", "this is a Git LFS pointer, not the model. Run `git lfs pull` to fetch the file"},
    {"\x80\x02", pickle},
    {"\x80\x03", pickle},
    {"\x80\x04", pickle},
    {"\x80\x05", pickle},
    {"PK\x03\x04", "this is a zip archive, such as a Keras file, not a model. Unpack or export it"},
    {"\x1f\x8b", "this is a gzip archive, not a model. Unpack it first"},
    {"\x89HDF", "this is an HDF5 file, such as a Keras model, which is not supported. Convert it to TFLite or ONNX"},
    {"\x93NUMPY", "this is a NumPy array, not a model. Data is given with --input"},
    {"\xDD\x85\x76",
     "this is an ncnn graph in binary form, which has no names. Name the .param file that it came from"},
    {"<!DOCTYPE html", "this is a web page, not a model. Download the raw file"},
    {"<!doctype html", "this is a web page, not a model. Download the raw file"},
    {"<html", "this is a web page, not a model. Download the raw file"},
}};

bool has_sibling(fs::path path, std::string_view extension) {
  std::error_code ignored;
  return fs::exists(path.replace_extension(extension), ignored);
}

[[noreturn]] void refuse_folder(const fs::path& folder) {
  const auto holds = [&](std::string_view pattern) { return !find_files(folder, pattern).empty(); };
  if (holds("*.safetensors") && !holds("*.onnx") && !holds("*.xml") && !holds("*.gguf")) {
    fail(ErrorKind::file,
         "this folder holds weights as safetensors, and no graph to run. Export it first, as with: optimum-cli export "
         "onnx --model {} --task text-generation-with-past OUT",
         shell_word(folder.string()));
  }
  fail(ErrorKind::file,
       "this is a folder; expected a model file, or a language model's export. Name the file inside it");
}

}  // namespace

void refuse_foreign(const ModelSource& source) {
  if (source.bytes.empty()) refuse_folder(source.path);
  if (is_checkpoint(source.bytes)) fail(ErrorKind::file, "{}", checkpoint);
  for (const Lookalike& each : lookalikes) {
    if (trim(as_text(source.bytes).substr(0, 256)).starts_with(each.magic)) fail(ErrorKind::file, "{}", each.verdict);
  }
  if (source.path.extension() == ".bin" && has_sibling(source.path, ".xml")) {
    fail(ErrorKind::file, "this looks like the weights of an OpenVINO model. Name the .xml file beside it");
  }
  if (source.path.extension() == ".bin" && has_sibling(source.path, ".param")) {
    fail(ErrorKind::file, "this looks like the weights of an ncnn model. Name the .param file beside it");
  }
  const std::string extension = lower_case(source.path.extension().string());
  if (extension == ".param") {
    fail(ErrorKind::file, "expected an ncnn graph: text in ASCII or UTF-8, whose first line is 7767517");
  }
  if (extension == ".mnn") fail(ErrorKind::file, "this is not an MNN model, or it is cut short, damaged or encrypted");
  std::vector<std::string> names;
  for (const Format* format : all_formats()) names.emplace_back(format->name);
  fail(ErrorKind::file, "the content is of no model format that is supported ({})", join(names));
}

}  // namespace inferometer
