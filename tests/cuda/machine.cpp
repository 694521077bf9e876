#include "machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace stand_in {
namespace {

struct Allocation {
  std::size_t bytes = 0;
  int device = 0;
};

struct Machine {
  std::mutex mutex;
  std::deque<Stream> streams{{.number = 0, .device = 0}, {.number = 1, .device = 1}};  ///< The defaults come first.
  std::map<const std::byte*, Allocation> allocations;
  std::set<int> started;
};

/// Back ends free their memory while the process exits, so the machine is never destroyed.
Machine& machine() {
  static auto* const only = new Machine;
  return *only;
}

Clock::duration time_in(const char* name, double usual_ms) {
  const double ms = variable(name).empty() ? usual_ms : std::stod(variable(name));
  return std::chrono::round<Clock::duration>(std::chrono::duration<double, std::milli>(ms));
}

Stream& or_default(Stream* stream) { return stream != nullptr ? *stream : machine().streams[current_device]; }

/// Queues work, and returns when it will be done.
Clock::time_point enqueue(Stream* given, Clock::duration work) {
  const std::scoped_lock lock(machine().mutex);
  Stream& stream = or_default(given);
  Clock::time_point start = std::max(Clock::now(), stream.finishes);
  for (const Stream& other : machine().streams) {
    const bool holds_up = given == nullptr ? other.is_blocking : stream.is_blocking && other.number < device_count;
    if (holds_up && other.device == stream.device) start = std::max(start, other.finishes);
  }
  return stream.finishes = start + work;
}

bool is_on_device(const void* address) {
  const std::scoped_lock lock(machine().mutex);
  const auto* byte = static_cast<const std::byte*>(address);
  auto found = machine().allocations.upper_bound(byte);
  if (found == machine().allocations.begin()) return false;
  --found;
  return byte < found->first + found->second.bytes;
}

void publish_memory(int device) {
  machine().started.insert(device);
  if (variable("STAND_IN_FOLDER").empty()) return;
  std::size_t bytes = 0;
  for (const auto& [address, allocation] : machine().allocations)
    bytes += allocation.device == device ? allocation.bytes : 0;
  std::ofstream(variable("STAND_IN_FOLDER") + "/" + std::to_string(getpid()) + ".gpu" + std::to_string(device))
      << bytes;
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string device_name(int device) { return "Stand-in GPU " + std::to_string(device); }

void log(const std::string& call, const Stream* stream, std::size_t bytes) {
  if (variable("STAND_IN_FOLDER").empty()) return;
  const int device = stream != nullptr ? stream->device : current_device;
  const std::string line = call + " " + std::to_string(device) + " " +
                           std::to_string(stream != nullptr ? stream->number : device) + " " + std::to_string(bytes);
  std::ofstream(variable("STAND_IN_FOLDER") + "/calls", std::ios::app) << line + "\n";
}

void start(int device) {
  const std::scoped_lock lock(machine().mutex);
  publish_memory(device);
}

bool is_started(int device) {
  const std::scoped_lock lock(machine().mutex);
  return machine().started.contains(device);
}

Stream* create_stream(bool is_blocking) {
  const std::scoped_lock lock(machine().mutex);
  auto& streams = machine().streams;
  publish_memory(current_device);
  return &streams.emplace_back(static_cast<int>(streams.size()), current_device, is_blocking);
}

void launch(Stream* stream) {
  log("kernel", stream);
  const auto done = enqueue(stream, time_in("STAND_IN_KERNEL_MS", 2));
  if (variable("CUDA_LAUNCH_BLOCKING") == "1") std::this_thread::sleep_until(done);
}

void copy(void* to, const void* from, std::size_t bytes, Stream* stream) {
  const bool writes_device = is_on_device(to);
  const bool crosses = writes_device != is_on_device(from);
  log(!crosses ? "copy" : writes_device ? "upload" : "download", stream, bytes);
  std::memcpy(to, from, bytes);
  const auto done = enqueue(stream, crosses ? time_in("STAND_IN_COPY_MS", 0) : Clock::duration{});
  if (crosses && !writes_device) std::this_thread::sleep_until(done);
}

void record(Event& event, Stream* stream) { event.happens = enqueue(stream, {}); }

void follow(Stream* stream, const Event& event) {
  const std::scoped_lock lock(machine().mutex);
  Stream& follower = or_default(stream);
  follower.finishes = std::max(follower.finishes, event.happens);
}

void wait_for(Stream* stream) { std::this_thread::sleep_until(enqueue(stream, {})); }

void wait_for_device() {
  log("wait_for_device");
  Clock::time_point done;
  {
    const std::scoped_lock lock(machine().mutex);
    for (const Stream& stream : machine().streams) {
      if (stream.device == current_device) done = std::max(done, stream.finishes);
    }
  }
  std::this_thread::sleep_until(done);
}

void* allocate(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  std::memset(memory, 0, bytes);
  log("allocate", nullptr, bytes);
  const std::scoped_lock lock(machine().mutex);
  machine().allocations[static_cast<std::byte*>(memory)] = {bytes, current_device};
  publish_memory(current_device);
  return memory;
}

void release(void* memory) {
  const std::scoped_lock lock(machine().mutex);
  machine().allocations.erase(static_cast<std::byte*>(memory));
  std::free(memory);
}

}  // namespace stand_in
