#include "models/layers/rewriter.hpp"

#include <fstream>

#include "core/errors.hpp"

namespace inferometer {
namespace {

using OpenRewriter = std::unique_ptr<LayerRewriter> (*)(const Model&, const Entry&);

const std::map<std::string_view, OpenRewriter> rewriters{{"onnx", open_onnx_rewriter},
                                                         {"tflite", open_tflite_rewriter},
                                                         {"openvino-ir", open_ir_rewriter},
                                                         {"tvm-graph", open_tvm_graph_rewriter}};

[[noreturn]] void fail_to_copy(const fs::path& path, const std::string& reason) {
  fail(ErrorKind::file, "cannot write the model's copy {}: {}. Set TMPDIR to a folder with room for it", path.string(),
       reason);
}

}  // namespace

bool can_rewrite(const Model& model) {
  // A driver of the user's own need not give outputs that it was not written for.
  return rewriters.contains(model.format) && !model.entries.empty() && !model.has_file("driver");
}

std::unique_ptr<LayerRewriter> open_rewriter(const Model& model, std::string_view entry) {
  return rewriters.at(model.format)(model, *model.entry(entry));
}

fs::path write_copy(const fs::path& path, std::initializer_list<Bytes> pieces) {
  std::ofstream file(path, std::ios::binary);
  for (const Bytes piece : pieces) file << as_text(piece);
  if (!file.flush()) fail_to_copy(path, system_reason());
  return path;
}

void start_copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::remove(to, error);
  fs::create_directories(to.parent_path(), error);
  if (!error) fs::copy_file(from, to, error);
  if (!error) fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, error);
  if (error) fail_to_copy(to, error.message());
}

void patch_copy(const fs::path& path, std::size_t offset, Bytes bytes) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  if (!(file.seekp(static_cast<std::streamoff>(offset)) << as_text(bytes) << std::flush)) {
    fail_to_copy(path, system_reason());
  }
}

void copy_external_weights(const Model& model, const fs::path& folder) {
  const fs::path home = fs::absolute(model.file()).parent_path();
  for (const ModelFile& file : model.files) {
    const fs::path place = folder / fs::absolute(file.path).lexically_relative(home);
    if (file.role == "weights" && !fs::exists(place)) start_copy(file.path, place);
  }
}

void name_outputs(ExposedModel& copy, std::span<const std::size_t> positions, std::size_t own) {
  const Entry& entry = *copy.model.entry(copy.entry);
  for (const std::size_t position : positions) {
    copy.outputs.push_back(entry.outputs.at(position).name);
    if (position >= own) copy.added.insert(copy.outputs.back());
  }
}

}  // namespace inferometer
