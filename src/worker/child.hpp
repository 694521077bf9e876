#pragma once

#include <functional>
#include <string>

#include "core/subprocess.hpp"
#include "core/units.hpp"

namespace inferometer {

/// A subprocess that we talk to over its stdin and stdout, while its stderr is captured. Destruction kills it.
class Child {
 public:
  /// Starts a worker. `padding` lengthens its environment, which moves its stack. `echo` gets all that it prints.
  Child(std::vector<std::string> command, std::size_t padding, std::function<void(std::string_view)> echo);
  /// Starts any command. Its stdout is a pipe of its own, so that one program of a pipeline cannot make another's
  /// stream non-blocking.
  Child(std::vector<std::string> command, std::function<void(std::string_view)> echo);
  ~Child();

  pid_t id() const { return process_.id(); }
  /// These are our ends of its stdin and its stdout. Neither blocks.
  int socket() const { return socket_.get(); }
  int replies() const { return replies_.get() >= 0 ? replies_.get() : socket(); }
  /// Collects what it prints until the socket is ready for `events`. Returns false if the deadline comes first.
  bool wait_until(short events, Clock::time_point deadline);

  /// Returns once none of its threads runs.
  void freeze();
  void thaw();

  /// Kills it unless it has ended, and says how it ended, as `describe_ending` does.
  std::string reap();
  /// Does the same, after closing its streams and giving it a moment to end by itself.
  std::string dismiss();
  /// The last lines that it printed, without colours.
  std::string last_words();

 private:
  pid_t start(std::vector<std::string> command, SpawnOptions options, bool has_own_stdout);
  /// What a worker's model has started ends with it.
  int kill();
  bool ends_within(Nanoseconds time);
  void collect_output();

  bool is_worker_ = false;
  bool frozen_ = false;
  Descriptor socket_;
  Descriptor replies_;
  Descriptor errors_;
  std::string output_;
  std::function<void(std::string_view)> echo_;
  Subprocess process_;  ///< It comes last, because `start` sets the descriptors above.
};

}  // namespace inferometer
