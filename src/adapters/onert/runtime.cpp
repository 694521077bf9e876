#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "adapters/onert/api.hpp"
#include "adapters/onert/limits.hpp"
#include "adapters/onert/trace.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/reserved_memory.hpp"
#include "runtime/vendor_file.hpp"

namespace inferometer::onert {
namespace {

constexpr const char* threads_variable = "NUM_THREADS";

void check(Status status, std::string_view action) {
  if (status != 0) fail(ErrorKind::runtime, "onert could not {} (status {})", action, status);
}

Shape shape_of(const TensorType& type) {
  if (type.rank < 0 || type.rank > std::ssize(type.sizes)) fail(ErrorKind::runtime, "onert gave rank {}", type.rank);
  return {type.sizes.begin(), type.sizes.begin() + type.rank};
}

/// onert chooses its loader by the file's extension, and takes no long path. Other files are reached through a link.
class NamedByFormat {
 public:
  explicit NamedByFormat(const Model& model) : path_(model.file()) {
    if (path_.extension() == "." + model.format && path_.native().size() <= max_path_size) return;
    path_ = folder_.emplace().path() / ("model." + model.format);
    fs::create_symlink(fs::absolute(model.file()), path_);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  std::optional<ScratchFolder> folder_;
};

class OnertSession final : public RuntimeSession {
 public:
  OnertSession(const Request& request, LoadLog& log, const tflite::Graph& graph)
      : request_(request),
        log_(log),
        entry_(*request.model.entry(request.entry)),
        api_(log.time("library", [&] { return Api(request.library); })),
        inputs_(graph.inputs.size()),
        outputs_(graph.outputs.size()),
        session_(nullptr, api_.close) {
    const auto dependences = tflite::dependences(graph);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (dependences[graph.outputs[i]].sized_in_run) outputs_[i].reserved.emplace();
    }
    if (request.instruments.profile) {
      if (api_.set_workspace == nullptr || api_.configure_runs == nullptr) {
        fail(ErrorKind::unavailable, "onert {} cannot be profiled. Use 1.30 or later", api_.version());
      }
      workspace_ = Descriptor(open("/dev/null", O_PATH | O_CLOEXEC));
    }
    load();
  }

  std::vector<TensorInfo> inputs() const override { return entry_.inputs; }
  std::vector<TensorInfo> outputs() const override { return entry_.outputs; }

  void expect_changing_shapes() override {
    shapes_change_ = true;
    for (Port& output : outputs_) output.reserved.emplace();
  }

  // onert takes a resize after compiling, but then works out every shape again in every run. That pays only where the
  // shapes keep changing.
  void prepare(std::span<const Shape> shapes) override {
    if (is_compiled_ && shapes_change_) {
      resize_inputs(shapes);
    } else {
      if (std::exchange(is_compiled_, true)) load();
      log_.time("compile", [&] { compile(shapes); });
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].own.reset(entry_.inputs[i].dtype, shapes[i]);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      Port& output = outputs_[i];
      check(api_.output_type(session_.get(), i, &output.type), "describe an output");
      if (!output.reserved) output.own.reset(entry_.outputs[i].dtype, shape_of(output.type));
      set_output(i, output.reserved ? output.reserved->bytes() : output.own.bytes());
    }
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    copy_bytes(tensor.bytes(), inputs_[index].own.bytes().data());
    bind_input(index, inputs_[index].own.bytes());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    inputs_[index].memory = memory;
    check(api_.set_input(session_.get(), index, inputs_[index].type.element, memory.data(), memory.size()),
          "take an input");
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    if (outputs_[index].reserved || memory.size() != outputs_[index].own.bytes().size()) return false;
    set_output(index, memory);
    return true;
  }

  void clear_outputs() override {
    for (Port& output : outputs_) {
      const Shape shape = shape_of(output.type);
      if (std::ranges::count(shape, open_size) != 0) continue;
      const std::size_t size = byte_count(entry_.outputs[&output - outputs_.data()].dtype, shape);
      std::ranges::fill(output.memory.first(std::min(size, output.memory.size())), std::byte{});
    }
  }

  void launch() override { check(api_.run(session_.get()), "run the model"); }

  void read_output(std::size_t index, Tensor& tensor) override {
    Port& output = outputs_[index];
    if (output.reserved) check(api_.output_type(session_.get(), index, &output.type), "describe an output");
    const Shape shape = shape_of(output.type);
    if (std::ranges::count(shape, open_size) != 0) {
      fail(ErrorKind::runtime, "onert did not work out the shape of output '{}'", entry_.outputs[index].name);
    }
    tensor.reset(entry_.outputs[index].dtype, shape);
    std::copy_n(output.memory.begin(), tensor.bytes().size(), tensor.bytes().begin());
  }

  ReadBack read_back() const override { return {.version = api_.version()}; }

  // onert writes its trace when a session closes, but flushes the file only when the process exits. Each later session
  // that has run writes the whole trace again, which pushes the first copy's end out of the buffer.
  std::vector<ProfiledRun> end_profile() override {
    constexpr std::size_t buffer_size = 8192;
    constexpr int most_copies = 16;
    VendorFile trace;
    dup2(Descriptor(open(trace.folder().c_str(), O_PATH)).get(), workspace_.get());
    session_.reset();
    trace.hold("trace.chrome.json");
    const std::size_t enough = trace.read().bytes().size() + buffer_size;
    for (int copies = 1; trace.read().bytes().size() < enough; ++copies) {
      if (copies == most_copies) fail(ErrorKind::runtime, "onert's trace is cut short. Make room in TMPDIR");
      run_in_new_session();
      session_.reset();
    }
    return read_trace(as_text(trace.read().bytes()));
  }

 private:
  struct Port {
    TensorType type{};
    Tensor own;
    std::optional<ReservedMemory> reserved;  ///< onert does not say how much it needs when a buffer is too short.
    std::span<std::byte> memory;             ///< What the run reads or writes.
  };

  void load() {
    const NamedByFormat file(request_.model);
    log_.time("read", [&] {
      session_.reset();
      Handle session = nullptr;
      check(api_.create(&session), "start");
      session_.reset(session);
      if (request_.instruments.profile) {
        check(api_.set_workspace(session, descriptor_path(workspace_.get()).c_str()), "take a workspace");
      }
      check(api_.load(session, file.path().c_str()), "read the model");
      // Of the other back ends, ruy gives wrong answers and train crashes.
      check(api_.set_backends(session, "cpu"), "choose its back end");
    });
  }

  /// Describes those that then differ from the file's.
  std::vector<std::string> resize_inputs(std::span<const Shape> shapes) {
    std::vector<std::string> changes;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const TensorInfo& input = entry_.inputs[i];
      TensorType& type = inputs_[i].type;
      check(api_.input_type(session_.get(), i, &type), "describe an input");
      if (shape_of(type) == shapes[i]) continue;
      check_shape(input, shapes[i]);
      const auto as_declared = [](auto size, auto declared) { return size == (declared == open_size ? 1 : declared); };
      if (!std::ranges::equal(shapes[i], input.shape, as_declared)) {
        changes.push_back(format("input '{}' as {}", input.name, describe(input.dtype, shapes[i])));
      }
      std::ranges::copy(shapes[i], type.sizes.begin());
      check(api_.set_input_type(session_.get(), i, &type), "resize an input");
    }
    return changes;
  }

  void compile(std::span<const Shape> shapes) {
    const std::vector<std::string> changes = resize_inputs(shapes);
    // The variable is the only way to set threads. It is read now, and another session may have changed it.
    static std::mutex environment;
    const std::scoped_lock lock(environment);
    setenv(threads_variable, std::to_string(request_.threads).c_str(), 1);
    const Status status = api_.prepare(session_.get());
    if (status != 0 && !changes.empty())
      fail(ErrorKind::usage, "onert cannot compile the model with {}", join(changes));
    check(status, "compile the model");
    if (request_.instruments.profile) check(api_.configure_runs(session_.get(), trace_runs, nullptr), "trace its runs");
  }

  void run_in_new_session() {
    std::vector<Shape> shapes(inputs_.size());
    std::ranges::transform(inputs_, shapes.begin(), [](const Port& input) { return input.own.shape(); });
    load();
    compile(shapes);
    for (std::size_t i = 0; i < inputs_.size(); ++i) bind_input(i, inputs_[i].memory);
    for (std::size_t i = 0; i < outputs_.size(); ++i) set_output(i, outputs_[i].memory);
    launch();
  }

  void set_output(std::size_t index, std::span<std::byte> memory) {
    outputs_[index].memory = memory;
    check(api_.set_output(session_.get(), index, outputs_[index].type.element, memory.data(), memory.size()),
          "take an output's memory");
  }

  const Request& request_;
  LoadLog& log_;
  const Entry& entry_;
  Api api_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  Descriptor workspace_;  ///< Becomes the trace's folder only at the end, so that a kill leaves none behind.
  std::unique_ptr<void, Status (*)(Handle)> session_;
  bool is_compiled_ = false;
  bool shapes_change_ = false;
};

class Onert final : public Runtime {
 public:
  const RuntimeSpec& spec() const override { return spec_; }

  Environment environment(const Request& request) const override {
    // Another program may have set these common names. They would add work to every timed run, or fail the compile.
    return {{threads_variable, std::to_string(request.threads)},
            {"EXECUTOR", "Linear"},
            {"TRACING_MODE", "0"},
            {"MINMAX_DUMP", "0"},
            {"PROFILING_MODE", "0"},
            {"USE_SCHEDULER", "0"}};
  }

  void check_model(const Model& model, const Entry& entry) const override { check_limits(model, entry); }

  LibraryFacts probe(const fs::path& library) const override { return {Api(library).version(), {"cpu"}}; }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    const tflite::File file = tflite::read_file(MappedFile(request.model.file()).bytes());
    note_disobedient_kernels(file, log);
    return std::make_unique<OnertSession>(request, log, file.graphs.front());
  }

 private:
  RuntimeSpec spec_{
      .name = "onert",
      .formats = {"circle", "tflite"},
      .devices = {{"cpu", true}},
      .precisions = {Precision::f32},
      .library = "onert/native/libonert.so",
      .pools_threads = true,
  };
};

}  // namespace
}  // namespace inferometer::onert

namespace inferometer {

const Runtime& onert_runtime() {
  static const onert::Onert runtime;
  return runtime;
}

}  // namespace inferometer
