#pragma once

#include "core/files.hpp"
#include "core/units.hpp"

namespace inferometer {

Nanoseconds process_cpu_time();
Nanoseconds thread_cpu_time();
/// How often the calling thread has given up its CPU to wait for something.
long thread_sleeps();

/// How long the thread that made this has been ready to run but without a CPU. Zero where the kernel does not tell.
class RunQueueClock {
 public:
  RunQueueClock();

  Nanoseconds read() const;

 private:
  Descriptor statistics_;
};

}  // namespace inferometer
