#include "runtime/install.hpp"

#include <unistd.h>

#include "core/errors.hpp"
#include "core/subprocess.hpp"
#include "runtime/locate.hpp"
#include "runtime/python.hpp"

namespace inferometer {
namespace {

// The script's first argument takes the working folder's place on the import path.
constexpr const char* bootstrap = R"(import sys
if sys.version_info < (3, 10):
    print("{} needs Python 3.10 or later, but %s is %s" % (sys.executable, sys.version.split()[0]))
    sys.exit(1)
sys.path = [folder for folder in [sys.argv.pop(1)] + sys.path if folder]
from inferometer.{}.__main__ import main
sys.exit(main()))";

/// The folder that holds our Python package. After `pip install --user`, python3 may be a version that does not look
/// there. Empty for an editable install, which only its own interpreter can find.
std::string find_packages_folder(const fs::path& prefix) {
  const auto found = find_files(prefix, "lib*/python3*/*-packages/inferometer/install");
  return found.empty() ? "" : found.back().parent_path().parent_path().string();
}

}  // namespace

std::vector<std::string> python_command(std::string_view package, std::string_view purpose) {
  const fs::path prefix = install_prefix();
  const fs::path python = own_python();
  return {python.empty() ? "python3" : python.string(), "-c", format(bootstrap, purpose, package),
          find_packages_folder(prefix)};
}

void install_runtimes(std::span<const std::string> names, bool quiet) {
  if (names.empty()) return;
  std::vector<std::string> command = python_command("install", "installing a runtime");
  command.insert(command.end(),
                 {"--prefix=" + install_prefix().string(), "--into=" + runtimes_folder().string(), "--"});
  command.insert(command.end(), names.begin(), names.end());

  const Capture failures;
  const Capture unseen;
  const int status = with_context("installing a runtime needs Python 3.10 or later", [&] {
    // The installer outlives a kill of this process, so that it can remove its partial files.
    const int errors = quiet ? unseen.descriptor() : STDERR_FILENO;
    return Subprocess(spawn(command, {.output = failures.descriptor(), .errors = errors})).wait();
  });
  if (status == 0) return;
  if (failures.text().empty()) {
    fail(ErrorKind::unavailable, "the installer, run by {}, ended before it was done", command[0]);
  }
  fail(ErrorKind::unavailable, "{}", failures.text());
}

}  // namespace inferometer
