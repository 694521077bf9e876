#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/files.hpp"

namespace inferometer {

struct Cpu {
  int id = 0;
  long speed = 0;             ///< The kernel's capacity if that tells cores apart, or else by frequency and core type.
  int core = 0;               ///< The lowest id among the hardware threads of its core.
  long idle = 0;              ///< Ticks that its whole core spent idle in the last moment.
  std::vector<int> siblings;  ///< The hardware threads of its core, usable by us or not.
};

/// What /sys says of these CPUs. `root` stands for "/" in tests.
std::vector<Cpu> read_topology(std::span<const int> ids, const fs::path& root = "/");

/// Fills in each CPU's `idle` from two readings of /proc/stat. A core is only as idle as its busiest thread.
void note_idleness(std::span<Cpu> cpus, std::string_view stat_before, std::string_view stat_after);

/// "big", "mid" and "little", as far as the machine has them.
std::map<std::string, std::vector<int>> cpus_by_kind(std::span<const Cpu> cpus);

/// The CPUs of one kind, "big", "mid" or "little"; `unavailable` if the machine has none such.
std::vector<int> cpus_of_kind(std::span<const Cpu> cpus, std::string_view kind);

/// The best `count` CPUs to measure on: the fastest kind, then separate cores, then the idlest.
std::vector<int> best_cpus(std::vector<Cpu> cpus, std::size_t count);

/// The allowed CPUs that a --cpus value names.
std::vector<int> select_cpus(std::string_view choice);

/// The best `count` of the allowed CPUs, after watching them for a moment if anything else runs.
std::vector<int> idlest_cpus(std::size_t count);

/// The CPUs of each instance: its own if there are enough, and otherwise all.
std::vector<std::vector<int>> share_out(const std::vector<int>& cpus, std::size_t instances, std::size_t threads);

/// Confines this thread, and every thread that it starts later.
void pin_to(std::span<const int> cpus);

}  // namespace inferometer
