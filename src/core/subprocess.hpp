#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

struct SpawnOptions {
  /// The child gets these descriptors as its stdin, stdout and stderr.
  int input = 0;
  int output = 1;
  int errors = 2;
  std::optional<std::vector<std::string>> environment;  ///< These NAME=VALUE entries replace ours.
  bool dies_with_parent = false;                        ///< The kernel kills it when the thread that started it ends.
  bool has_own_session = false;                         ///< A signal to our process group then spares it.
};

/// Starts a program from the PATH, without a shell. Every child process starts here. A failure throws `unavailable`.
pid_t spawn(std::vector<std::string> command, SpawnOptions options);

/// Owns a spawned process. Destruction kills it unless it has been waited for.
class Subprocess {
 public:
  explicit Subprocess(pid_t id) : id_(id) {}
  pid_t id() const { return id_; }
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess() { kill(); }

  void signal(int number) const;
  /// Sends SIGSTOP, and returns once none of its threads runs.
  void stop() const;
  bool has_ended() const;
  /// Asks its descendants to end. One that cleans up for the others, as Python's resource tracker does, can decline.
  void dismiss_descendants() const;
  /// Both return its exit code, or the negative of the signal that ended it.
  int wait();
  int kill();

 private:
  pid_t id_;
  std::optional<int> status_;
};

/// The processes that this one has started, and theirs. One in a session of its own is meant to live apart, and is left
/// out.
std::vector<pid_t> descendants_of(pid_t id);

/// "exited with status 2" or "was killed by signal 6 (Aborted)", for what `wait` returned.
std::string describe_ending(int status);

/// No child inherits either end, unless SpawnOptions names it. A pipe is read at its first end.
std::pair<Descriptor, Descriptor> make_pipe();
std::pair<Descriptor, Descriptor> make_socket_pair();

/// Keeps what a subprocess prints, however much that is, with no need to read while it runs.
class Capture {
 public:
  Capture();

  int descriptor() const { return file_.get(); }
  /// The text comes without the blank space at its ends.
  std::string text() const;

 private:
  Descriptor file_;
};

}  // namespace inferometer
