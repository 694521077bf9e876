#pragma once

#include <chrono>
#include <cstddef>
#include <string>

// This is the machine behind the stand-in CUDA libraries: two GPUs that compute nothing. Their memory is the host's. A
// kernel moves its stream's finishing time on, and a wait sleeps until then.
//
// STAND_IN_KERNEL_MS  How long a kernel takes; 2 by default.
// STAND_IN_COPY_MS    How long a copy to or from the host takes in its stream; 0 by default.
// STAND_IN_FOLDER     Where `calls` logs the work, and each process that holds a device has a file for NVML to find.

namespace stand_in {

using Clock = std::chrono::steady_clock;

inline constexpr int device_count = 2;
inline constexpr std::size_t device_bytes = std::size_t{16} << 30;

struct Stream {
  int number = 0;
  int device = 0;
  bool is_blocking = false;  ///< It and the device's default stream wait for each other.
  Clock::time_point finishes;
};

struct Event {
  Clock::time_point happens;
};

inline thread_local int current_device = 0;

std::string variable(const char* name);
std::string device_name(int device);
void log(const std::string& call, const Stream* stream = nullptr, std::size_t bytes = 0);

/// Making a stream or allocating memory starts a device too.
void start(int device);
bool is_started(int device);

/// Null stands for the current device's default stream, here and below.
Stream* create_stream(bool is_blocking);
void launch(Stream* stream);
/// The bytes move at once. An upload then goes on in the stream, as it does from pageable memory.
void copy(void* to, const void* from, std::size_t bytes, Stream* stream);
void record(Event& event, Stream* stream);
void follow(Stream* stream, const Event& event);
void wait_for(Stream* stream);
void wait_for_device();

void* allocate(std::size_t bytes);
void release(void* memory);

}  // namespace stand_in
