#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "models/dlpack.hpp"
#include "models/elf.hpp"
#include "runtime/runtime.hpp"
#include "runtime/shared_library.hpp"

// What both generations of TVM's runtime need from the process that hosts them.

namespace inferometer::tvm {

/// For runtime.GetDeviceAttr.
enum DeviceAttribute { exists = 0, compute_version = 4, device_name = 5, driver_version = 12 };

Environment environment(const Request& request);

/// Opens libtvm_runtime.so, whose functions models may import. Refuses a second build in the same process.
SharedLibrary open_runtime(const fs::path& path);
/// Opens libtvm_runtime_<name>.so if it is beside the runtime.
std::optional<SharedLibrary> open_add_on(const SharedLibrary& runtime, std::string_view name);
/// On CUDA, starts the device and loads the CUDA runtime that is installed beside TVM, which its back end needs.
void prepare_device(const fs::path& library, const Device& device);
/// Sessions share the default stream. With one each, Relax's pool could hand out memory that another's kernels still
/// use.
std::optional<void*> cuda_stream(dlpack::Device device);
/// No call gives the version, so it is that of the wheel that holds the library, if any.
std::string package_version(const fs::path& library);

/// A `runtime` error in TVM's words, less the stack trace.
[[noreturn]] void fail_in_runtime(std::string_view message);

/// The requested device. `compiled_for` is the type of the model's kernels, if that is known.
dlpack::Device choose_device(const Request& request, std::optional<std::int32_t> compiled_for);
/// The declared kinds for which `finds` is true and does not throw.
std::vector<std::string> usable_devices(const RuntimeSpec& spec, const std::function<bool(const std::string&)>& finds);
[[noreturn]] void refuse_absent_back_end(const Request& request);
[[noreturn]] void refuse_absent_device(const Request& request);

void note_unused_threads(const Request& request, const ElfLibrary& model, LoadLog& log);

/// TVM keeps one pool for each calling thread, sized at its first use, and sessions on that thread share it.
class ThreadPool {
 public:
  /// Calls runtime.config_threadpool with a list of this many CPUs, and returns runtime.NumThreads if there is one.
  using Configure = std::function<std::optional<int>(int threads)>;

  ThreadPool(const SharedLibrary& runtime, int threads, Configure configure);

  /// To be called before every run. It does nothing unless the thread or the session has changed.
  void claim() {
    if (configured_for != threads_) configure();
  }
  std::optional<int> read_back() const { return uses_openmp_ ? std::nullopt : reported_; }

 private:
  void configure();

  static inline thread_local int configured_for = 0;
  int threads_;
  bool uses_openmp_;
  Configure configure_;
  std::optional<int> reported_;
};

}  // namespace inferometer::tvm
