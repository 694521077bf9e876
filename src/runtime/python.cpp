#include "runtime/python.hpp"

#include <unistd.h>

#include "core/errors.hpp"
#include "runtime/locate.hpp"
#include "runtime/wheel.hpp"

namespace inferometer {
namespace {

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

fs::path own_python() {
  if (const fs::path chosen = variable("INFEROMETER_PYTHON"); !chosen.empty()) return chosen;
  if (const auto own = find_interpreter(install_prefix())) return *own;
  for (const fs::path folder : split(variable("PATH"), ':')) {
    if (is_program(folder / "python3")) return folder / "python3";
  }
  return {};
}

// Links are not followed, since a virtual environment is known by the path of its interpreter.
std::optional<fs::path> find_interpreter(const fs::path& path) {
  if (is_wheel(path)) return std::nullopt;  // some file systems mark every file as a program
  if (is_program(path) && path.filename().string().find(".so") == std::string::npos) return path;
  if (is_program(path / "bin/python3")) return path / "bin/python3";
  return std::nullopt;
}

fs::path interpreter_for(const fs::path& library) {
  if (std::error_code ignored; !fs::is_directory(library, ignored)) return library;
  fs::path own = own_python();
  if (own.empty()) fail(ErrorKind::unavailable, "{} needs python3, which is not on the PATH", library.string());
  return own;
}

}  // namespace inferometer
