#include "adapters/tvm/host.hpp"

#include <algorithm>
#include <mutex>

#include "core/cpus.hpp"
#include "core/errors.hpp"
#include "runtime/cuda_device.hpp"
#include "runtime/nvidia_libraries.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::tvm {

Environment environment(const Request& request) {
  // Left to itself, TVM uses half of the CPUs, and pins its threads and the caller to cores of its own choice.
  return {{"TVM_NUM_THREADS", std::to_string(request.threads)}, {"TVM_BIND_THREADS", "0"}};
}

SharedLibrary open_runtime(const fs::path& path) {
  // Every build has the same soname and many of the same symbols, so the loader would mix two.
  static std::mutex opening;
  static fs::path opened;
  const std::scoped_lock lock(opening);
  std::error_code ignored;
  if (!opened.empty() && !fs::equivalent(opened, path, ignored)) {
    fail(ErrorKind::unavailable, "cannot load {}: this process already holds another TVM, {}. Use a separate process",
         path.string(), opened.string());
  }
  SharedLibrary library(path, SharedLibrary::Scope::global);
  opened = library.path();
  return library;
}

std::optional<SharedLibrary> open_add_on(const SharedLibrary& runtime, std::string_view name) {
  const fs::path path = runtime.path().parent_path() / format("libtvm_runtime_{}.so", name);
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return std::nullopt;
  return SharedLibrary(path, SharedLibrary::Scope::global);
}

void prepare_device(const fs::path& library, const Device& device) {
  if (device.kind != "cuda") return;
  select_cuda_device(device);
  load_nvidia_libraries(library.parent_path() / "../..", {"cudart"});
}

std::optional<void*> cuda_stream(dlpack::Device device) {
  return device.type == dlpack::device_type("cuda") ? std::optional<void*>(nullptr) : std::nullopt;
}

std::string package_version(const fs::path& library) {
  fs::path package = library.parent_path();
  if (package.filename() == "lib") package = package.parent_path();
  if (package.filename() != "tvm") return {};
  auto records = find_files(package.parent_path(), "*tvm*-*.dist-info");
  std::erase_if(records, [](const fs::path& each) { return each.stem().string().find("ffi-") != std::string::npos; });
  return records.size() == 1 ? split(records[0].stem().string(), '-').back() : "";
}

void fail_in_runtime(std::string_view message) {
  // A trace stands before or after the cause, depending on the release. Its lines are indented.
  std::vector<std::string> cause;
  bool in_trace = false;
  for (const std::string& line : split(message, '\n')) {
    const std::string_view text = trim(line);
    const bool opens_trace = text.starts_with("Stack trace") || text.starts_with("Traceback");
    in_trace = opens_trace || (in_trace && (text.empty() || line.starts_with(' ')));
    if (!in_trace && !text.empty()) cause.emplace_back(text);
  }
  fail(ErrorKind::runtime, "TVM: {}", cause.empty() ? std::string(trim(message)) : join(cause, " "));
}

dlpack::Device choose_device(const Request& request, std::optional<std::int32_t> compiled_for) {
  const dlpack::Device device{dlpack::device_type(request.device.kind).value(), request.device.index};
  if (compiled_for && *compiled_for != device.type) {
    const std::string kind = dlpack::device_kind(*compiled_for);
    fail(ErrorKind::usage,
         "the model is compiled for {0}, but the device is {1}. Use --device {0}, or compile it again", kind,
         request.device.kind);
  }
  if (!request.device.is_cpu()) require_one_thread(request);
  return device;
}

std::vector<std::string> usable_devices(const RuntimeSpec& spec, const std::function<bool(const std::string&)>& finds) {
  std::vector<std::string> kinds = names_of(spec.devices);
  std::erase_if(kinds, [&](const std::string& kind) {
    try {
      return !finds(kind);
    } catch (const Error&) {
      return true;  // no driver
    }
  });
  return kinds;
}

void refuse_absent_back_end(const Request& request) {
  const std::string& kind = request.device.kind;
  fail(ErrorKind::unavailable, "{} has no {} back end. Give a build that has one with --library{}",
       request.library.string(), kind, kind == "opencl" ? ", or add it with: python -m inferometer.tvm_opencl" : "");
}

void refuse_absent_device(const Request& request) {
  fail(ErrorKind::unavailable,
       "TVM finds no device {} on this machine. Check the number, and that a driver is installed",
       to_string(request.device));
}

void note_unused_threads(const Request& request, const ElfLibrary& model, LoadLog& log) {
  if (request.threads == 1 || model.find("__TVMBackendParallelLaunch") != nullptr ||
      model.find("TVMBackendParallelLaunch") != nullptr) {
    return;
  }
  log.notice("no_parallel_loops",
             format("The model was compiled without parallel loops, so its kernels use 1 of the {} threads. Compile it "
                    "with a schedule that has them, or use --threads 1.",
                    request.threads));
}

ThreadPool::ThreadPool(const SharedLibrary& runtime, int threads, Configure configure)
    : threads_(threads),
      // Such a build takes its count from the list too, but NumThreads describes a pool that it never uses.
      uses_openmp_(runtime.optional_symbol("omp_set_num_threads").address != nullptr),
      configure_(std::move(configure)) {
  this->configure();
}

void ThreadPool::configure() {
  // A pool never grows, so make it large enough for the sessions that may follow.
  if (configured_for == 0 && !uses_openmp_) configure_(std::max(threads_, usable_cpu_count()));
  reported_ = configure_(threads_);
  configured_for = -1;
  if (read_back().value_or(threads_) != threads_) {
    fail(ErrorKind::unavailable, "TVM's pool for this thread has {} threads and cannot grow to {}. Use a new thread",
         *reported_, threads_);
  }
  configured_for = threads_;
}

}  // namespace inferometer::tvm
