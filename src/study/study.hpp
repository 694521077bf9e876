#pragma once

#include <functional>
#include <random>
#include <set>
#include <span>

#include "core/cpus.hpp"
#include "data/cases.hpp"
#include "job/command.hpp"
#include "measure/placement.hpp"
#include "worker/worker.hpp"

namespace inferometer {

/// All that a study takes from the machine that it runs on. The defaults are the real machine. Tests replace them, so
/// that a whole study runs on fake targets and a scripted clock, and always gives the same result.
struct Testbed {
  /// `padding` shifts the new process's stack, so that no memory layout favours one subject in every process.
  std::function<std::unique_ptr<Target>(const WorkerSettings&, const std::string& runtime, std::size_t padding)>
      start_target = [](const auto&... arguments) { return std::make_unique<Worker>(arguments...); };
  std::function<Clock::time_point()> now = Clock::now;
  /// For the order of turns and the sampling of cases, which must differ from one command to the next.
  std::function<std::uint64_t()> random_seed = [] { return std::random_device{}(); };
  std::function<int()> usable_cpu_count = inferometer::usable_cpu_count;
  std::function<std::vector<int>(std::string_view)> select_cpus = inferometer::select_cpus;
  std::function<std::vector<int>(std::size_t)> idlest_cpus = inferometer::idlest_cpus;
  fs::path root = "/";  ///< The folder under which the kernel's counters of energy and throttling are read.
};

/// What every study needs from its caller. Studies never print; the callbacks may be empty.
struct StudyContext {
  WorkerSettings worker;
  std::function<void(const std::string&)> on_progress;
  std::function<void(const SampleOrigin&, std::span<const Sample>)> on_samples;
  /// Gets every profiled run that counts, with its `time` filled in. The result keeps only means.
  std::function<void(std::size_t subject, const ProfiledRun&)> on_profiled_run;
  Testbed testbed;
  /// Digesting the runtime's libraries is a fifth of a short command's work, and only a saved result holds them.
  bool lists_libraries = true;

  void progress(const std::string& text) const {
    if (on_progress) on_progress(text);
  }
  /// Keeps notices for the error, in case the study ends in one.
  void note(std::span<const Notice> notices) const {
    for (const Notice& notice : notices) {
      if (worker.on_notice) worker.on_notice(notice);
    }
  }
  void samples(const SampleOrigin& origin, std::span<const Sample> runs) const {
    if (on_samples) on_samples(origin, runs);
  }
};

}  // namespace inferometer
