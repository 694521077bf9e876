#include "adapters/megengine/session.hpp"

#include <algorithm>

#include "adapters/megengine/dumps.hpp"
#include "adapters/megengine/network.hpp"
#include "adapters/megengine/profiler.hpp"
#include "adapters/megengine/tuning_cache.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer::megengine {
namespace {

class LiteSession final : public RuntimeSession {
 public:
  LiteSession(const Request& request, LoadLog& log)
      : log_(log), api_(log.time("library", [&] { return Api(request.library); })), dumps_(api_, request) {
    const MappedFile file(request.model.file());
    const MgeModel model = log.time("read", [&] { return MgeModel(file.bytes()); });
    graph_ = log.time("read", [&] { return model.graph_without_checks(); });
    file.release_pages();
    for (const MgeTensor& input : model.inputs()) inputs_.push_back(describe_mge_tensor(input));

    settings_ = settle(api_, request, model.inputs(), log);
    if (settings_.is_cpu()) take_cpu_slot();
    if (settings_.records()) api_.watch_recorder();
    if (TuningCache::is_wanted(request)) log.time("cache", [&] { cache_.emplace(api_, request, log); });
    if (request.instruments.profile) profiler_.emplace();
    if (const auto library = find_part(request, "operators")) {
      log.time("library",
               [&] { api_.check(api_.load_operators(fs::absolute(*library).c_str()), "load the external operators"); });
    }
    // Outputs can be kept on the device only by name, and only a loaded network tells their names.
    if (!settings_.is_cpu())
      device_outputs_ = log.time("describe", [&] { return Network(api_, settings_, graph_, inputs_, {}).outputs(); });
    load("compile", inputs_);

    outputs_ = network_->outputs();
    if (model.checked_outputs().empty()) return;
    // With the checks gone, the runtime may know an output only by a name that it made up.
    for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].name = model.checked_outputs().at(i).info.name;
  }

  std::vector<TensorInfo> inputs() const override { return inputs_; }
  std::vector<TensorInfo> outputs() const override { return outputs_; }
  std::vector<std::string> entries() const override { return {"main"}; }
  bool shows_layers() const override { return true; }
  LayerTap* layer_tap() override { return dumps_.layers(); }

  // Otherwise a resize loads the graph again, which a recording, constant shapes and transformed weights all need.
  void expect_changing_shapes() override {
    const auto& options = settings_.config.options;
    resizes_in_place_ =
        settings_.is_cpu() && !settings_.records() && options.const_shape == 0 && options.weight_preprocess == 0;
  }

  void prepare(std::span<const Shape> shapes) override {
    if (resizes_in_place_ && is_prepared_ && network_) {
      for (std::size_t i = 0; i < shapes.size(); ++i) network_->resize_input(i, inputs_[i], shapes[i]);
      return;
    }
    is_prepared_ = true;
    if (!network_ || has_bound_ || !std::ranges::equal(shapes, loaded_for_, {}, {}, &TensorInfo::shape)) resize(shapes);
    // Here, so that no run that the caller times or reads is the one that computes nothing.
    if (!settings_.fake_first || std::exchange(has_faked_, true)) return;
    log_.time("fake_run", [&] {
      launch();
      wait();
    });
  }

  void write_input(std::size_t index, const Tensor& tensor) override { network_->write_input(index, tensor); }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    // A recording holds the addresses that it was made with.
    if (!settings_.is_cpu() || settings_.records() || memory.empty()) return false;
    network_->bind_input(index, memory);
    has_bound_ = true;
    return true;
  }

  void launch() override { api_.check(api_.forward(network_->handle()), run_action_); }
  void wait() override { api_.check(api_.wait(network_->handle()), run_action_); }
  /// Also in in-place mode, where `wait` ends the run and reports its errors.
  bool asynchronous() const override { return true; }

  void read_output(std::size_t index, Tensor& tensor) override { network_->read_output(index, tensor); }

  void after_first_run() override {
    require_recording();
    if (cache_) cache_->save();
    dumps_.after_first_run(network_->handle());
  }

  void after_profiled_run() override { profiler_->read_run(); }
  std::vector<ProfiledRun> end_profile() override { return profiler_->take_runs(); }

  ReadBack read_back() const override {
    ReadBack facts{.version = api_.version(), .cache_hit = cache_ ? cache_->hit() : std::nullopt};
    if (!network_ || !settings_.is_cpu()) return facts;
    std::size_t threads = 0;
    int in_place = 0;
    api_.check(api_.get_threads(network_->handle(), &threads), "count its threads");
    api_.check(api_.is_in_place(network_->handle(), &in_place), "tell its mode");
    facts.threads = static_cast<int>(threads);
    facts.options["in_place"] = in_place != 0 ? "on" : "off";
    return facts;
  }

 private:
  void take_cpu_slot() {
    settings_.config.device_id = slot_.emplace().number();
    if (slot_->number() > 0 && settings_.in_place && settings_.cpu_threads > 1) {
      log_.notice("threads_shared",
                  "in in-place mode, MegEngine sessions with the same number of threads take turns on one pool. "
                  "Use the option in_place=off to give each its own");
    }
  }

  /// Loads again. Resizing in place kills the process once a graph is recorded, and would keep using bound memory.
  void resize(std::span<const Shape> shapes) {
    std::vector<TensorInfo> resized = inputs_;
    std::vector<std::string> asked;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      resized[i].shape = shapes[i];
      resized[i].rank_known = true;
      asked.push_back(format("'{}' from {} to {}", inputs_[i].name, describe(inputs_[i]), describe(resized[i])));
    }
    try {
      load("resize", resized);
      // Most shapes that the operators cannot take fail only in the run.
      const bool as_stored = std::ranges::equal(shapes, inputs_, {}, {}, &TensorInfo::shape);
      run_action_ = as_stored ? "run the model" : "run the model, perhaps because it does not take these input shapes";
    } catch (const Error& error) {
      fail(ErrorKind::usage, "cannot resize {}: {}", join(asked), error.what());
    }
  }

  void load(const std::string& phase, const std::vector<TensorInfo>& inputs) {
    network_.reset();
    has_bound_ = false;
    try {
      log_.time(phase, [&] { network_.emplace(api_, settings_, graph_, inputs, device_outputs_); });
    } catch (const Error&) {
      require_recording();  // the clearer cause, if it is one
      throw;
    }
    require_recording();
    if (!settings_.is_cpu() && network_->has_host_tensors()) {
      log_.notice("copies_timed",
                  "MegEngine keeps some of this model's inputs or outputs on the host, so every time includes "
                  "copies to or from the device.");
    }
    loaded_for_ = inputs;
    has_faked_ = false;
    dumps_.attach(network_->handle());
    if (profiler_) profiler_->attach(api_, network_->handle());
  }

  void require_recording() const {
    if (!settings_.records() || !Api::refused_to_record()) return;
    fail(ErrorKind::unavailable,
         "MegEngine cannot record this model, as when a shape in it depends on the data. Leave out the option record");
  }

  LoadLog& log_;
  Api api_;
  Dumps dumps_;
  Tensor graph_;
  Settings settings_;
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::vector<TensorInfo> device_outputs_;  ///< As the runtime names them. Empty on the CPU.
  std::vector<TensorInfo> loaded_for_;
  std::optional<CpuSlot> slot_;
  std::optional<TuningCache> cache_;
  std::optional<Profiler> profiler_;
  std::optional<Network> network_;
  std::string_view run_action_ = "run the model";
  bool has_bound_ = false;
  bool has_faked_ = false;
  bool is_prepared_ = false;
  bool resizes_in_place_ = false;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_session(const Request& request, LoadLog& log) {
  return std::make_unique<LiteSession>(request, log);
}

}  // namespace inferometer::megengine
