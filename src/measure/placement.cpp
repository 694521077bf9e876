#include "measure/placement.hpp"

#include <sched.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "core/cpus.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace {

/// The kernel counts idle time in ticks of 10 ms.
constexpr long watched_ticks = 2;

long read_number(const fs::path& file) { return parse_number<long>(trim(read_text_or_empty(file))).value_or(0); }

std::vector<int> read_cpu_list(const fs::path& file) {
  return parse_cpu_list(trim(read_text_or_empty(file))).value_or(std::vector<int>{});
}

std::map<int, long> idle_ticks(std::string_view stat) {
  std::map<int, long> ticks;
  for (const std::string& line : split(stat, '\n')) {
    const auto fields = split(line, ' ');  // cpuN user nice system idle iowait
    const auto id =
        line.starts_with("cpu") && fields.size() > 5 ? parse_number<int>(fields[0].substr(3)) : std::nullopt;
    if (id) ticks[*id] = parse_number<long>(fields[4]).value_or(0) + parse_number<long>(fields[5]).value_or(0);
  }
  return ticks;
}

/// Each CPU's kind, from 0 for the fastest. Cores within 10% are one kind: some chips only boost a few a bit higher.
std::map<int, int> kinds_of(std::span<const Cpu> cpus) {
  std::vector<Cpu> sorted(cpus.begin(), cpus.end());
  std::ranges::sort(sorted, std::greater{}, &Cpu::speed);
  std::map<int, int> kinds;
  int kind = 0;
  long top = sorted.front().speed;
  for (const Cpu& cpu : sorted) {
    if (cpu.speed * 10 < top * 9) {
      ++kind;
      top = cpu.speed;
    }
    kinds[cpu.id] = kind;
  }
  return kinds;
}

}  // namespace

std::vector<Cpu> read_topology(std::span<const int> ids, const fs::path& root) {
  const auto folder_of = [&](int id) { return root / format("sys/devices/system/cpu/cpu{}", id); };
  // On Intel's hybrid processors with SMT, the kernel gives all cores one capacity.
  std::set<long> capacities;
  for (const int id : ids) capacities.insert(read_number(folder_of(id) / "cpu_capacity"));
  const std::vector<int> efficient = read_cpu_list(root / "sys/devices/cpu_atom/cpus");

  std::vector<Cpu> cpus;
  for (const int id : ids) {
    Cpu cpu{.id = id, .siblings = read_cpu_list(folder_of(id) / "topology/thread_siblings_list")};
    if (cpu.siblings.empty()) cpu.siblings = {id};
    cpu.core = cpu.siblings.front();
    if (capacities.size() > 1) {
      cpu.speed = read_number(folder_of(id) / "cpu_capacity");
    } else {
      // An efficiency core is of another kind even at a performance core's frequency.
      const long frequency = std::max(read_number(folder_of(id) / "cpufreq/cpuinfo_max_freq"), 1L);
      cpu.speed = std::ranges::binary_search(efficient, id) ? frequency : 2 * frequency;
    }
    cpus.push_back(std::move(cpu));
  }
  return cpus;
}

void note_idleness(std::span<Cpu> cpus, std::string_view stat_before, std::string_view stat_after) {
  auto before = idle_ticks(stat_before);
  const auto after = idle_ticks(stat_after);
  for (Cpu& cpu : cpus) {
    cpu.idle = watched_ticks;
    for (const int thread : cpu.siblings) {
      if (after.contains(thread)) cpu.idle = std::min(cpu.idle, after.at(thread) - before[thread]);
    }
  }
}

std::map<std::string, std::vector<int>> cpus_by_kind(std::span<const Cpu> cpus) {
  const auto ranks = kinds_of(cpus);
  int slowest = 0;
  for (const auto& [id, rank] : ranks) slowest = std::max(slowest, rank);
  std::map<std::string, std::vector<int>> kinds;
  for (const auto& [id, rank] : ranks) kinds[rank == 0 ? "big" : rank == slowest ? "little" : "mid"].push_back(id);
  return kinds;
}

std::vector<int> cpus_of_kind(std::span<const Cpu> cpus, std::string_view kind) {
  const auto kinds = cpus_by_kind(cpus);
  const auto found = kinds.find(std::string(kind));
  if (found == kinds.end()) {
    fail(ErrorKind::unavailable, "--cpus {}: the usable cores are of {}, so none is {}", kind,
         count_of(kinds.size(), "kind"), kind);
  }
  return found->second;
}

std::vector<int> best_cpus(std::vector<Cpu> cpus, std::size_t count) {
  const auto kinds = kinds_of(cpus);
  std::multiset<int> cores_taken;
  std::vector<int> chosen;
  while (chosen.size() < count && !cpus.empty()) {
    // Ties go to the highest id, because CPU 0 serves most interrupts.
    const auto best = std::ranges::min_element(cpus, {}, [&](const Cpu& cpu) {
      return std::tuple(kinds.at(cpu.id), cores_taken.count(cpu.core), -cpu.idle, -cpu.id);
    });
    chosen.push_back(best->id);
    cores_taken.insert(best->core);
    cpus.erase(best);
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<int> select_cpus(std::string_view choice) {
  std::vector<int> allowed = allowed_cpus();
  if (choice == "any") return allowed;
  if (choice == "big" || choice == "mid" || choice == "little") return cpus_of_kind(read_topology(allowed), choice);
  const auto listed = parse_cpu_list(choice);
  if (!listed) {
    fail(ErrorKind::usage, "--cpus: expected a list such as 0-3,6, or big, mid, little or any; found '{}'", choice);
  }
  if (!std::ranges::includes(allowed, *listed)) {
    fail(ErrorKind::unavailable, "--cpus {}: this process may use only CPUs {}", choice, format_cpu_list(allowed));
  }
  return *listed;
}

std::vector<int> idlest_cpus(std::size_t count) {
  std::vector<int> allowed = allowed_cpus();
  if (count >= allowed.size()) return allowed;
  std::vector<Cpu> cpus = read_topology(allowed);
  // Its fourth field is "running/all" threads. If only this one runs, every CPU is idle.
  if (read_text_or_empty("/proc/loadavg").find(" 1/") != std::string::npos) return best_cpus(std::move(cpus), count);
  const std::string before = read_text_or_empty("/proc/stat");
  std::this_thread::sleep_for(std::chrono::milliseconds(10 * watched_ticks));
  note_idleness(cpus, before, read_text_or_empty("/proc/stat"));
  return best_cpus(std::move(cpus), count);
}

std::vector<std::vector<int>> share_out(const std::vector<int>& cpus, std::size_t instances, std::size_t threads) {
  std::vector<std::vector<int>> shares(instances, cpus);
  if (instances == 1 || cpus.size() < instances * threads) return shares;
  for (std::size_t i = 0; i < instances; ++i) {
    const auto end_of = [&](std::size_t share) {
      return cpus.begin() + std::ptrdiff_t(share * cpus.size() / instances);
    };
    shares[i].assign(end_of(i), end_of(i + 1));
  }
  return shares;
}

void pin_to(std::span<const int> cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) {
    fail(ErrorKind::unavailable, "cannot run on CPUs {}: {}", format_cpu_list(cpus), system_reason());
  }
}

}  // namespace inferometer
