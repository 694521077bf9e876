#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/units.hpp"
#include "inferometer/session.hpp"

namespace inferometer {

/// Where an adapter records what loading took, and what the user should know.
class LoadLog {
 public:
  /// Called, outside the clock, each time that a phase has been added to.
  using Observer = std::function<void(const std::string& phase)>;

  explicit LoadLog(Observer observer = {}) : observer_(std::move(observer)) {}

  /// Calls `step` and adds its time to the phase. Phases must not nest, and together should cover all vendor work.
  /// Use "library", "read" and "compile" where they fit.
  template <class Step>
  auto time(const std::string& phase, Step&& step) {
    const auto start = Clock::now();
    if constexpr (std::is_void_v<std::invoke_result_t<Step>>) {
      std::forward<Step>(step)();
      add(phase, Clock::now() - start);
    } else {
      auto result = std::forward<Step>(step)();
      add(phase, Clock::now() - start);
      return result;
    }
  }

  /// For a phase that was timed in another process.
  void add(const std::string& phase, Nanoseconds time);

  /// `code` is stable and in snake_case; `message` gives the evidence and a remedy.
  void notice(std::string code, std::string message);

  const std::vector<LoadPhase>& phases() const { return phases_; }
  const std::vector<Notice>& notices() const { return notices_; }

 private:
  Observer observer_;
  std::vector<LoadPhase> phases_;
  std::vector<Notice> notices_;
};

}  // namespace inferometer
