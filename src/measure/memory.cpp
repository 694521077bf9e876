#include "measure/memory.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/subprocess.hpp"
#include "core/text.hpp"
#include "measure/host.hpp"

namespace inferometer {
namespace {

std::uint64_t kilobytes_in(std::string_view value) {
  return parse_number<std::uint64_t>(split(trim(value), ' ')[0]).value_or(0) * 1024;
}

std::uint64_t status_bytes(std::string_view key) { return kilobytes_in(proc_field("/proc/self/status", key)); }

std::uint64_t excess(std::uint64_t value, std::uint64_t base) { return value - std::min(value, base); }

/// A mapping's line ends in its file's path, if it has one.
std::string_view mapped_path(std::string_view line) { return line.substr(std::min(line.find('/'), line.size())); }

/// What is resident and unchanged.
std::uint64_t resident_bytes_of(const std::set<fs::path>& files) {
  std::uint64_t bytes = 0;
  bool counts = false;
  std::ifstream lines("/proc/self/smaps");
  for (std::string line; std::getline(lines, line);) {
    const std::string_view key = std::string_view(line).substr(0, line.find(' '));
    if (!key.ends_with(':')) counts = files.contains(mapped_path(line));
    if (counts && key == "Rss:") bytes += kilobytes_in(line.substr(key.size()));
    if (counts && key == "Anonymous:") bytes -= kilobytes_in(line.substr(key.size()));
  }
  return bytes;
}

std::uint64_t private_bytes_of(std::span<const pid_t> processes) {
  std::uint64_t bytes = 0;
  for (const pid_t id : processes) {
    for (const std::string_view key : {"Private_Clean", "Private_Dirty"})
      bytes += kilobytes_in(proc_field(format("/proc/{}/smaps_rollup", id), key));
  }
  return bytes;
}

/// It grows whenever a child process ends and is waited for.
long faults_of_ended_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_minflt;
}

}  // namespace

// The counters in /proc/self/status can be off by more than a small model takes; this walks the page tables.
std::int64_t anonymous_bytes() {
  return static_cast<std::int64_t>(kilobytes_in(proc_field("/proc/self/smaps_rollup", "Anonymous")));
}

std::set<fs::path> mapped_files() {
  std::set<fs::path> files;
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    if (const auto path = mapped_path(line); !path.empty()) files.emplace(path);
  }
  return files;
}

// Setting the threshold to its usual first value stops glibc from raising it whenever a large block is freed.
void return_freed_blocks_at_once() { mallopt(M_MMAP_THRESHOLD, 128 << 10); }

MemoryMeter::MemoryMeter() {
  malloc_trim(0);  // or the model would fill, unseen, what validating it has freed
  allocated_ = anonymous_bytes();
  baseline_ = status_bytes("VmRSS");
  std::ofstream("/proc/self/clear_refs") << "5";  // forgets the peak of validating the model
}

void MemoryMeter::note_peak() { peak_ = std::max(peak_, excess(status_bytes("VmHWM"), baseline_ + most_harness_)); }

void MemoryMeter::set_harness_bytes(std::uint64_t bytes) {
  harness_ = bytes;
  most_harness_ = std::max(most_harness_, bytes);
}

void MemoryMeter::note_step(const std::string& name) {
  const std::int64_t allocated = anonymous_bytes() - static_cast<std::int64_t>(harness_);
  auto step = std::ranges::find_if(steps_, [&](const auto& known) { return known.first == name; });
  if (step == steps_.end()) step = steps_.emplace(step, name, 0);
  step->second += allocated - std::exchange(allocated_, allocated);
  ended_helpers_faults_ = faults_of_ended_children();
}

Memory MemoryMeter::read(std::span<const fs::path> model_files) {
  note_peak();
  const std::vector<pid_t> helpers = descendants_of(getpid());
  // Importing a library may run a short program, so those that ended before the later runs do not count.
  has_had_helpers_ |= !helpers.empty() || faults_of_ended_children() != ended_helpers_faults_;
  note_step("later_runs");
  // How much freed memory the allocator keeps is luck: the length of a file's name can change it by a third of the
  // model.
  malloc_trim(0);
  note_step("returned");
  const std::uint64_t steady = excess(status_bytes("VmRSS"), baseline_ + harness_);
  Memory memory{.peak_bytes = std::max(peak_, steady), .steady_bytes = steady, .phases_bytes = steps_};

  std::set<fs::path> mapped = mapped_files();
  std::erase_if(mapped, [&](const fs::path& path) {
    std::error_code ignored;
    return std::ranges::none_of(model_files, [&](const fs::path& file) { return fs::equivalent(file, path, ignored); });
  });
  if (!mapped.empty()) memory.phases_bytes.emplace_back("mapped", resident_bytes_of(mapped));
  if (has_had_helpers_) {
    const std::uint64_t bytes = private_bytes_of(helpers);
    memory.phases_bytes.emplace_back(helpers_phase, bytes);
    memory.steady_bytes += bytes;
    memory.peak_bytes = std::max(memory.peak_bytes, memory.steady_bytes);
  }
  std::int64_t own = 0;
  for (const auto& [name, bytes] : memory.phases_bytes) own += name == "library" ? 0 : bytes;
  memory.model_bytes = std::max<std::int64_t>(own, 0);
  return memory;
}

}  // namespace inferometer
