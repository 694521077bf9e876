// A user's program, built with the system's C++ library, which must share exceptions and memory with ours.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include <inferometer/session.hpp>

namespace {
int allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main() {
  inferometer::Subject subject;
  subject.model = "missing.onnx";
  allocations = 0;
  try {
    const inferometer::Session session(subject);
  } catch (const inferometer::Error& error) {
    std::printf("caught a file error: %d\n", static_cast<int>(error.kind() == inferometer::ErrorKind::file));
  }
  std::printf("exceptions in flight: %d\n", std::uncaught_exceptions());
  std::printf("the library used this allocator: %d\n", static_cast<int>(allocations > 0));
}
