#include "core/subprocess.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>

#include "core/errors.hpp"

namespace inferometer {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// This runs in the parent's memory until the exec, so it makes only system calls. A failure sends its errno.
[[noreturn]] void become(char* const* words, char* const* variables, const SpawnOptions& options, pid_t parent,
                         int failures) {
  if (options.dies_with_parent && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(1);
  if (options.has_own_session) setsid();
  int target = STDIN_FILENO;
  for (const int stream : {options.input, options.output, options.errors}) {
    dup2(stream, target);
    fcntl(target++, F_SETFD, 0);  // dup2 leaves FD_CLOEXEC set if both descriptors are the same
  }
  execvpe(words[0], words, variables);
  const int error = errno;
  _exit(write(failures, &error, sizeof error) < 0 ? 2 : 1);
}

/// posix_spawn cannot tie a child's life to ours. After a fork, every page of ours would fault again in a timed run.
[[gnu::noinline]] pid_t start_child(char* const* words, char* const* variables, const SpawnOptions& options,
                                    int failures) {
  const pid_t parent = getpid();
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (id == 0) become(words, variables, options, parent, failures);
  return id;
}

std::pair<Descriptor, Descriptor> own_ends(int status, const std::array<int, 2>& ends) {
  if (status != 0) fail(ErrorKind::unavailable, "cannot connect to a child process: {}", system_reason());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  return own_ends(pipe2(ends.data(), O_CLOEXEC), ends);
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  return own_ends(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
}

pid_t spawn(std::vector<std::string> command, SpawnOptions options) {
  const std::vector<char*> words = null_terminated(command);
  const auto variables = options.environment ? null_terminated(*options.environment) : std::vector<char*>();
  auto [from_child, to_parent] = make_pipe();  // a successful exec closes it
  const pid_t id =
      start_child(words.data(), options.environment ? variables.data() : environ, options, to_parent.get());
  int error = errno;
  to_parent = Descriptor();
  if (id > 0 && read(from_child.get(), &error, sizeof error) <= 0) return id;
  if (id > 0) Subprocess(id).wait();
  fail(ErrorKind::unavailable, "cannot start {}: {}", command[0], std::strerror(error));
}

void Subprocess::signal(int number) const {
  if (!status_) ::kill(id_, number);
}

void Subprocess::stop() const {
  signal(SIGSTOP);
  if (siginfo_t state{}; !status_) waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOWAIT);
}

bool Subprocess::has_ended() const {
  siginfo_t state{};
  return status_ || waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

void Subprocess::dismiss_descendants() const {
  if (status_ || descendants_of(id_).empty()) return;
  stop();  // or a pool would replace them
  for (const pid_t each : descendants_of(id_)) ::kill(each, SIGTERM);
}

int Subprocess::wait() {
  if (status_) return *status_;
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  return status_.emplace(WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
}

int Subprocess::kill() {
  signal(SIGKILL);
  return wait();
}

std::vector<pid_t> descendants_of(pid_t id) {
  const pid_t session = getsid(id);
  std::vector<pid_t> family{id};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const fs::path& list : find_files(format("/proc/{}/task", family[next]), "*/children")) {
      std::istringstream children(read_text_or_empty(list));
      for (pid_t child = 0; children >> child;) {
        if (getsid(child) == session) family.push_back(child);
      }
    }
  }
  family.erase(family.begin());
  return family;
}

std::string describe_ending(int status) {
  if (status >= 0) return format("exited with status {}", status);
  std::string_view cause;
  if (status == -SIGKILL) cause = ", perhaps for lack of memory";
  if (status == -SIGILL) cause = ", perhaps because it was built for a newer CPU; try a build made for this one";
  return format("was killed by signal {} ({}{})", -status, strsignal(-status), cause);
}

Capture::Capture() : file_(memfd_create("captured", MFD_CLOEXEC)) {
  if (file_.get() < 0) fail(ErrorKind::unavailable, "cannot keep a program's output: {}", system_reason());
}

std::string Capture::text() const { return std::string(trim(read_text_or_empty(descriptor_path(file_.get())))); }

}  // namespace inferometer
