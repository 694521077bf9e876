#include "library/worker_runtime.hpp"

#include "core/errors.hpp"
#include "runtime/python.hpp"
#include "worker/worker.hpp"

namespace inferometer {
namespace {

/// A Session has no timeout.
WorkerSettings settings_for(const fs::path& library) {
  return {.python = interpreter_for(library), .timeout = std::chrono::years(1)};
}

class WorkerSession final : public RuntimeSession {
 public:
  WorkerSession(const RuntimeSpec& runtime, const Subject& subject, const Request& request, LoadLog& log)
      : log_(log),
        worker_(settings_for(request.library), runtime.name),
        signature_(worker_.load({.subject = subject, .cpus = {std::vector<int>()}, .outlives_thread = true})),
        inputs_(signature_.inputs.size()) {
    if (signature_.unknowns.outputs || (signature_.unknowns.inputs && inputs_.empty())) {
      fail(ErrorKind::unavailable, "{} does not list its inputs and outputs, which a Session needs. Use perform()",
           subject.model.string());
    }
    take_status();
  }

  std::vector<TensorInfo> inputs() const override { return signature_.inputs; }
  std::vector<TensorInfo> outputs() const override { return signature_.outputs; }
  bool keeps_state() const override { return signature_.keeps_state; }

  void prepare(std::span<const Shape> shapes) override {
    for (std::size_t i = 0; i < shapes.size(); ++i) inputs_[i] = Tensor(signature_.inputs[i].dtype, shapes[i]);
    send_inputs();
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    inputs_[index] = tensor;
    has_new_inputs_ = true;
  }

  bool reset_state() override {
    resets_ = true;
    return true;
  }

  void launch() override {
    if (has_new_inputs_) send_inputs();
    worker_.run({.continues = !std::exchange(resets_, false)});
    outputs_ = worker_.read_outputs();
  }

  void read_output(std::size_t index, Tensor& tensor) override { tensor = outputs_[index]; }
  void after_first_run() override { take_status(); }
  ReadBack read_back() const override { return read_back_; }

 private:
  void send_inputs() {
    std::vector<const Tensor*> tensors;
    tensors.reserve(inputs_.size());
    for (const Tensor& input : inputs_) tensors.push_back(&input);
    worker_.hold({tensors}, {.staged = Step{0, true}});
    has_new_inputs_ = false;
  }

  void take_status() {
    const Status status = worker_.status();
    for (const LoadPhase& phase : status.phases)
      log_.add(phase.name, phase.time - std::exchange(logged_[phase.name], phase.time));
    for (const Notice& notice : status.notices) log_.notice(notice.code, notice.message);
    read_back_ = status.read_back;
  }

  LoadLog& log_;
  Worker worker_;
  Signature signature_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::map<std::string, Nanoseconds> logged_;
  ReadBack read_back_;
  bool has_new_inputs_ = false;
  bool resets_ = false;
};

}  // namespace

LibraryFacts WorkerRuntime::probe(const fs::path& library) const {
  return Worker(settings_for(library), spec().name).probe(library);
}

std::unique_ptr<RuntimeSession> WorkerRuntime::open(const Request& request, LoadLog& log) const {
  return std::make_unique<WorkerSession>(spec(), subject_, request, log);
}

}  // namespace inferometer
