#include "data/save.hpp"

#include <unistd.h>

#include <optional>

#include "core/errors.hpp"
#include "data/file_names.hpp"
#include "data/folder.hpp"
#include "data/formats/numpy_writer.hpp"

namespace inferometer {
namespace {

/// The folder is made only when there is something to put in it.
void check_folder(const fs::path& path) {
  if (path.empty() || path == "-" || lower_case(path.extension().string()) == ".npy") {
    fail(ErrorKind::usage, "cannot save tensors to '{}': expected a file that ends in .npz, or a folder",
         path.string());
  }
  std::error_code ignored;
  fs::path existing = fs::absolute(path, ignored);
  while (existing.has_relative_path() && !fs::exists(existing, ignored)) existing = existing.parent_path();
  if (!fs::is_directory(existing, ignored)) {
    fail(ErrorKind::file, "cannot save tensors in {}: {} is not a folder. Give a folder, or a file that ends in .npz",
         path.string(), existing.string());
  }
  if (access(existing.c_str(), W_OK | X_OK) != 0) {
    fail(ErrorKind::file, "cannot write {}: {}", path.string(), system_reason());
  }
}

}  // namespace

class TensorSaver::State {
 public:
  fs::path folder;
  std::vector<std::string> cases;  ///< The subfolders, in the order of their cases.
  std::optional<NpzWriter> archive;
};

TensorSaver::TensorSaver(const fs::path& path) : state_(std::make_unique<State>()) {
  if (lower_case(path.extension().string()) == ".npz") {
    state_->archive.emplace(path);
  } else {
    check_folder(path);
    state_->folder = path;
  }
}

TensorSaver::TensorSaver(TensorSaver&&) noexcept = default;
TensorSaver::~TensorSaver() = default;

void TensorSaver::add(std::string_view case_name, std::string_view name, const Tensor& tensor) {
  const std::string prefix = case_name.empty() ? "" : to_file_name(case_name) + "/";
  if (state_->archive) return state_->archive->add(prefix + std::string(name), tensor);

  if (!case_name.empty() && (state_->cases.empty() || state_->cases.back() + "/" != prefix)) {
    state_->cases.push_back(to_file_name(case_name));
  }
  const fs::path path = state_->folder / (prefix + to_file_name(name) + ".npy");
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) fail(ErrorKind::file, "cannot make the folder {}: {}", path.parent_path().string(), error.message());
  OutputFile file(path);
  write_npy(file, tensor);
  file.commit();
}

void TensorSaver::commit() {
  if (state_->archive) state_->archive->commit();
  if (!state_->cases.empty()) save_order(state_->folder, state_->cases);
}

}  // namespace inferometer
