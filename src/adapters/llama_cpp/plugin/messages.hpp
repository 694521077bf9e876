#pragma once

#include <llama.h>

#include "core/errors.hpp"

namespace inferometer::llama {

/// Keeps what the library logs on this thread while it lives. The log is the only place where the library says why a
/// call failed, and what it made of some settings.
class Messages {
 public:
  Messages() { current = this; }
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;
  ~Messages() { current = nullptr; }

  static void receive(ggml_log_level level, const char* text, void* /*data*/) {
    if (current == nullptr || level == GGML_LOG_LEVEL_DEBUG) return;
    current->all_ += text;
    if (level == GGML_LOG_LEVEL_ERROR) current->errors_ += text;
  }

  bool has(std::string_view words) const { return all_.find(words) != std::string::npos; }

  /// The text from the first `opening` to the next `closing`; empty if there is none.
  std::string between(std::string_view opening, char closing) const {
    const std::size_t found = all_.find(opening);
    if (found == std::string::npos) return "";
    const std::size_t start = found + opening.size();
    return all_.substr(start, all_.find(closing, start) - start);
  }

  [[noreturn]] void fail_to(std::string_view task) const {
    fail(ErrorKind::runtime, "llama.cpp could not {}: {}", task,
         errors_.empty() ? "it gave no reason" : printable(replaced(trim(errors_), "\n", "; ")));
  }

 private:
  static inline thread_local Messages* current = nullptr;
  std::string all_;
  std::string errors_;
};

/// Calls `step`. The library's C functions can throw C++ exceptions, which become our errors.
template <class Step>
auto attempt(std::string_view task, Step&& step) try {
  return std::forward<Step>(step)();
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  fail(ErrorKind::runtime, "llama.cpp could not {}: {}", task, error.what());
}

}  // namespace inferometer::llama
