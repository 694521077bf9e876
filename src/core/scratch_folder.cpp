#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/files.hpp"

namespace inferometer {
namespace {

/// A shell that waits for the end of `watched`, and then removes the folder. It has a session of its own, so a signal
/// to our whole group spares it. 0 if it does not start.
pid_t start_sweeper(const fs::path& folder, const Descriptor& watched) {
  std::array<std::string, 4> words{"sh", "-c", R"(read -r _; exec rm -rf -- "$0")", fs::absolute(folder)};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  const std::array<char*, 1> no_variables{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, watched.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t id = 0;
  if (posix_spawn(&id, "/bin/sh", &actions, &attributes, arguments.data(), no_variables.data()) != 0) id = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return id;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "inferometer-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    fail(ErrorKind::file, "cannot make a temporary folder: {}. Set TMPDIR", error ? error.message() : system_reason());
  }
  path_ = name;
  if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
    lifeline_ = Descriptor(ends[1]);
    sweeper_ = start_sweeper(path_, Descriptor(ends[0]));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  if (sweeper_ == 0) return;
  kill(sweeper_, SIGKILL);
  waitpid(sweeper_, nullptr, 0);
}

}  // namespace inferometer
