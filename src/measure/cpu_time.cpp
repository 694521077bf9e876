#include "measure/cpu_time.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

namespace inferometer {
namespace {

Nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

}  // namespace

Nanoseconds process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

Nanoseconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

long thread_sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

RunQueueClock::RunQueueClock() : statistics_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)) {}

Nanoseconds RunQueueClock::read() const {
  std::array<char, 96> text{};  // time on a CPU, time waiting, time slices
  if (pread(statistics_.get(), text.data(), text.size() - 1, 0) <= 0) return {};
  char* second_field = nullptr;
  std::strtoll(text.data(), &second_field, 10);
  return Nanoseconds(std::strtoll(second_field, nullptr, 10));
}

}  // namespace inferometer
