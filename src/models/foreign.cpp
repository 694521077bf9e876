#include "models/foreign.hpp"

#include <array>

#include "core/errors.hpp"

namespace inferometer {
namespace {

struct Lookalike {
  std::string_view magic;
  std::string_view verdict;
};

constexpr std::string_view pickle =
    "this is a Python pickle, such as a training checkpoint, not a model. Export the network for inference";

constexpr std::array<Lookalike, 13> lookalikes{{
    {"version https://git-lfs", "this is a Git LFS pointer, not the model. Run `git lfs pull` to fetch the file"},
    {"\x80\x02", pickle},
    {"\x80\x03", pickle},
    {"\x80\x04", pickle},
    {"\x80\x05", pickle},
    {"PK\x03\x04", "this is a zip archive, such as a PyTorch or Keras file, not a model. Unpack or export it"},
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

}  // namespace

void refuse_foreign(const ModelSource& source) {
  if (source.bytes.empty()) fail(ErrorKind::file, "this is a folder; expected a model file. Name the file inside it");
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
