#include "models/native_code.hpp"

#include "core/errors.hpp"

namespace inferometer {
namespace {

bool has_name_of_code(const fs::path& path) {
  std::string name = lower_case(path.filename().string());
  // A library may have its version last.
  name.erase(name.find_last_not_of("0123456789.") + 1);
  return !path.has_extension() || name.ends_with(".so") || name.ends_with(".tar");
}

bool is_compiled_pt2(const Model& model) { return model.format == "pt2" && model.entries.empty(); }

}  // namespace

bool is_native_code(const Model& model) {
  return model.format == "tvm-graph" || model.format == "tvm-relax" || is_compiled_pt2(model);
}

void refuse_disguised_code(const Model& model, const fs::path& path) {
  if (!is_native_code(model)) return;
  const fs::path& code = model.file();
  const std::string extension = lower_case(path.extension().string());
  const bool names_a_part = extension == ".json" || extension == ".params" || fs::is_directory(path);
  if (is_compiled_pt2(model) && extension == ".pt2") return;
  if (has_name_of_code(code) && (path == code || names_a_part)) return;
  fail(ErrorKind::usage,
       "{} has the name of data, but {} native code, which runs as soon as it is loaded. If you trust it, add "
       "--runtime {}",
       (has_name_of_code(code) ? path : code).string(),
       has_name_of_code(code) ? format("leads to {}, which is", code.string()) : "holds",
       is_compiled_pt2(model) ? "pytorch" : model.format);
}

}  // namespace inferometer
