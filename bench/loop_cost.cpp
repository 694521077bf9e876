// What the timing loop costs for each sample, on a workload that does nothing. Prints four numbers: the nanoseconds of
// a sample and of two bare clock reads, then the allocations and the system calls that a full block has over one of one
// run.

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/errors.hpp"
#include "measure/timing_loop.hpp"

namespace {

long allocations = 0;

}  // namespace

// glibc's own entries. Every `new` ends in one of the two functions below, in the library too.
extern "C" void* real_malloc(std::size_t size) __asm__("__libc_malloc");
extern "C" void* real_memalign(std::size_t alignment, std::size_t size) __asm__("__libc_memalign");

extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return real_malloc(size);
}

extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return real_memalign(alignment, size);
}

namespace inferometer {
namespace {

constexpr std::uint64_t full_block = TimingLoop::capacity;
constexpr int rounds = 101;
constexpr int traced_rounds = 5;

class Idle : public Workload {
 public:
  SetUp set_up(Step /*step*/, Timed /*timed*/) override { return {}; }
  void launch() override {}
};

void run_block(TimingLoop& loop, std::uint64_t runs) {
  Idle workload;
  const std::size_t taken = loop.run(workload, {.min_runs = runs, .max_runs = runs}).samples.size();
  if (taken != runs) fail(ErrorKind::runtime, "expected {} samples; found {}", runs, taken);
}

void read_clocks() {
  for (std::uint64_t i = 0; i < full_block; ++i) {
    (void)Clock::now();
    (void)Clock::now();
  }
}

template <class Work>
double ns_per_run(Work work) {
  const Nanoseconds start = thread_cpu_time();  // which leaves out any wait for the CPU
  work();
  return static_cast<double>((thread_cpu_time() - start).count()) / full_block;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

long allocations_in(TimingLoop& loop, std::uint64_t runs) {
  const long before = allocations;
  run_block(loop, runs);
  return allocations - before;
}

long traced_calls(TimingLoop& loop, std::uint64_t runs) {
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(1);
    raise(SIGSTOP);
    run_block(loop, runs);
    _exit(0);
  }
  long stops = 0;
  int status = -1;
  for (; child > 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status); ++stops) {
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
  }
  if (status != 0) fail(ErrorKind::unavailable, "cannot count system calls, because ptrace is not allowed here");
  return stops / 2;  // one as each call starts, and one as it ends
}

/// The fewest of several tries: the loop makes a call after a long run, and a run that is preempted looks like one.
long system_calls_in(TimingLoop& loop, std::uint64_t runs) {
  long fewest = traced_calls(loop, runs);
  for (int round = 1; round < traced_rounds; ++round) fewest = std::min(fewest, traced_calls(loop, runs));
  return fewest;
}

void measure() {
  const long before = allocations;
  TimingLoop loop;
  if (allocations == before) fail(ErrorKind::unavailable, "the loop's allocations are not seen in this build");
  std::vector<double> ours;
  std::vector<double> bare;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(ns_per_run([&] { run_block(loop, full_block); }));
    bare.push_back(ns_per_run(read_clocks));
  }
  std::printf("%.1f %.1f %ld %ld\n", median(ours), median(bare),
              allocations_in(loop, full_block) - allocations_in(loop, 1),
              system_calls_in(loop, full_block) - system_calls_in(loop, 1));
}

}  // namespace
}  // namespace inferometer

int main() try { inferometer::measure(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
