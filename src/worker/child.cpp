#include "worker/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/text.hpp"

namespace inferometer {
namespace {

constexpr std::size_t kept_bytes = 1 << 14;
constexpr std::size_t kept_lines = 8;
constexpr std::size_t longest_line = 400;

/// Keeps our end, which must not block, and returns the child's.
Descriptor connect_child(std::pair<Descriptor, Descriptor> ends, Descriptor& ours) {
  ours = std::move(ends.first);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return std::move(ends.second);
}

std::vector<std::string> padded_environment(std::size_t padding) {
  std::vector<std::string> variables{"INFEROMETER_PADDING=" + std::string(padding, 'x')};
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

std::string without_colours(std::string text) {
  for (std::size_t at = 0; (at = text.find("\x1b[", at)) != std::string::npos;) {
    text.erase(at, std::min(text.find_first_not_of("0123456789;", at + 2), text.size()) + 1 - at);
  }
  return text;
}

}  // namespace

Child::Child(std::vector<std::string> command, std::size_t padding, std::function<void(std::string_view)> echo)
    : is_worker_(true),
      echo_(std::move(echo)),
      process_(start(std::move(command), {.environment = padded_environment(padding)}, false)) {}

Child::Child(std::vector<std::string> command, std::function<void(std::string_view)> echo)
    : echo_(std::move(echo)), process_(start(std::move(command), {}, true)) {}

pid_t Child::start(std::vector<std::string> command, SpawnOptions options, bool has_own_stdout) {
  const Descriptor input = connect_child(make_socket_pair(), socket_);
  const Descriptor output = has_own_stdout ? connect_child(make_pipe(), replies_) : Descriptor();
  const Descriptor errors = connect_child(make_pipe(), errors_);
  options.input = input.get();
  options.output = has_own_stdout ? output.get() : input.get();
  options.errors = errors.get();
  return spawn(std::move(command), std::move(options));
}

int Child::kill() {
  if (is_worker_) process_.dismiss_descendants();
  return process_.kill();
}

Child::~Child() {
  kill();
  collect_output();  // if its answers never kept us waiting, none of its stderr has been read
}

bool Child::wait_until(short events, Clock::time_point deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    std::array<pollfd, 2> watched{{{events == POLLIN ? replies() : socket(), events, 0}, {errors_.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000)));
    if (watched[1].revents != 0) collect_output();
    if (watched[0].revents != 0) return true;
    if (left <= 0) return false;
  }
}

void Child::collect_output() {
  std::array<char, 4096> chunk{};
  // Bounded, so that a runtime that prints for ever still meets its deadline.
  for (int reads = 0; reads < 64 && errors_.get() >= 0; ++reads) {
    const ssize_t count = read(errors_.get(), chunk.data(), chunk.size());
    if (count == 0) errors_ = Descriptor();
    if (count <= 0) break;
    output_.append(chunk.data(), count);
    if (echo_) echo_({chunk.data(), static_cast<std::size_t>(count)});
  }
  if (output_.size() > kept_bytes) output_.erase(0, output_.size() - kept_bytes);
}

void Child::freeze() {
  if (!std::exchange(frozen_, true)) process_.stop();
}

void Child::thaw() {
  if (std::exchange(frozen_, false)) process_.signal(SIGCONT);
}

// A process closes its socket only once it is exiting, when a further signal no longer changes its status.
std::string Child::reap() { return describe_ending(kill()); }

std::string Child::dismiss() {
  socket_ = Descriptor();
  replies_ = Descriptor();
  // Before a kill, a program such as ssh gets the chance to restore the terminal.
  if (!ends_within(std::chrono::seconds(2))) {
    process_.signal(SIGTERM);
    ends_within(std::chrono::seconds(1));
  }
  return reap();
}

bool Child::ends_within(Nanoseconds time) {
  for (const auto deadline = Clock::now() + time; Clock::now() < deadline;) {
    if (process_.has_ended()) return true;
    wait_until(0, Clock::now() + std::chrono::milliseconds(2));
  }
  return false;
}

std::string Child::last_words() {
  collect_output();
  std::vector<std::string> lines;
  for (const std::string& line : split(without_colours(output_), '\n')) {
    if (!trim(line).empty()) lines.push_back(format("  | {}", trim(line).substr(0, longest_line)));
  }
  // Python ends with its stack, the innermost call first.
  const auto fatal =
      std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with("  | Fatal Python error"); });
  if (fatal != lines.end()) {
    const auto is_ours = [](const std::string& line) {
      return mentions(line, {"<inferometer>", "<string>", "<frozen ", "extension modules:"});
    };
    lines.erase(std::remove_if(fatal, lines.end(), is_ours), lines.end());
    lines.resize(std::min<std::size_t>(lines.size(), fatal - lines.begin() + kept_lines - 2));
  }
  return join(std::span(lines).last(std::min(lines.size(), kept_lines)), "\n");
}

}  // namespace inferometer
