#include <algorithm>
#include <cstring>

#include "adapters/onnxruntime/cuda_provider.hpp"
#include "adapters/onnxruntime/network.hpp"
#include "adapters/onnxruntime/placement.hpp"
#include "adapters/onnxruntime/tensorrt.hpp"
#include "adapters/onnxruntime/values.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/denormals.hpp"
#include "runtime/refusals.hpp"

namespace inferometer::ort {
namespace {

/// What the providers need before the session is made, and until it is gone.
struct CudaProviders {
  CudaProviders(const Api& api, const Request& request, LoadLog& log)
      : environment(log.time("library", [&] { return api.environment(); })) {
    load_cuda_provider(api, request.library, request.device, log);
    log.time("device", [&] { stream.emplace(request.library, request.device); });
    if (request.option("provider") == "tensorrt") tensorrt.emplace(api, request, log);
  }

  Owned<OrtSessionOptions> make_options(const Api& api, const Request& request) const {
    auto options = session_options(api, request);
    if (tensorrt) tensorrt->add_to(options.get(), stream->get());
    add_cuda_provider(api, request.device, stream->get(), options.get());
    record_placement(api, options.get());
    api.check(api->AddSessionConfigEntry(options.get(), "session.disable_cpu_ep_fallback",
                                         request.option("cpu_fallback") == "off" ? "1" : "0"));
    return options;
  }

  Owned<OrtEnv> environment;  ///< The providers log through it.
  std::optional<CudaStream> stream;
  std::optional<TensorRt> tensorrt;
};

class CudaSession final : private CudaProviders, public Network {
 public:
  CudaSession(const Api& api, const Request& request, LoadLog& log)
      : CudaProviders(api, request, log),
        Network(api, request, log, [&] { return make_options(api, request); }),
        log_(log),
        device_(request.device),
        host_memory_(api.host_memory()),
        device_memory_(api.make(api->ReleaseMemoryInfo, api->CreateMemoryInfo, "Cuda", OrtArenaAllocator, device_.index,
                                OrtMemTypeDefault)),
        allocator_(api.make(api->ReleaseAllocator, api->CreateAllocator, session_.get(), device_memory_.get())),
        run_options_(api.make(api->ReleaseRunOptions, api->CreateRunOptions)),
        binding_(api.make(api->ReleaseIoBinding, api->CreateIoBinding, session_.get())) {
    if (!container_inputs_.empty()) {
      fail(ErrorKind::unavailable, "input '{}' is a sequence or an optional, which can be fed only with --device cpu",
           inputs_[container_inputs_[0].values].info.name);
    }
    // A run then only queues its work, and `wait` waits for our stream alone.
    api.check(api->AddRunConfigEntry(run_options_.get(), "disable_synchronize_execution_providers", "1"));
    find_places();
    count_operators(request);
  }

  void prepare(std::span<const Shape> shapes) override {
    check_shapes(shapes);
    api_->ClearBoundInputs(binding_.get());
    api_->ClearBoundOutputs(binding_.get());
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      feeds_[i].shape = shapes[i];
      feeds_[i].own.reset();
      const TensorInfo& input = inputs_[i].info;
      // Some operators read their sizes and axes on the host, and never copy them.
      constexpr std::size_t most_sizes = 64;
      if (feeds_[i].is_read_on_device == false && input.dtype != DType::string &&
          element_count(shapes[i]) > most_sizes) {
        note_timed_copies("input", input.name);
      }
    }
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    Feed& feed = feeds_[index];
    if (tensor.dtype() == DType::string) {
      feed.own = copy_strings(api_, tensor);
    } else {
      // A release that cannot say where an input is read takes it from the device, and copies it back if it must.
      const bool uploads = feed.is_read_on_device.value_or(true);
      if (!feed.own) {
        feed.own =
            api_.make(api_->ReleaseValue, api_->CreateTensorAsOrtValue, uploads ? allocator_.get() : api_.allocator(),
                      feed.shape.data(), feed.shape.size(), inputs_[index].type);
      }
      copy(uploads, data_of(feed.own), tensor.bytes().data(), tensor.bytes().size());
      if (!feed.is_read_on_device) stream->wait();
    }
    api_.check(api_->BindInput(binding_.get(), inputs_[index].info.name.c_str(), feed.own.get()));
  }

  void finish_uploads() override { stream->wait(); }

  bool bind_device_input(std::size_t index, void* data) override {
    // BindInput would copy, once, an input whose reader runs on the CPU.
    if (!feeds_[index].is_read_on_device.value_or(false)) return false;
    const Port& input = inputs_[index];
    const Shape& shape = feeds_[index].shape;
    const auto value = api_.make(api_->ReleaseValue, api_->CreateTensorWithDataAsOrtValue, device_memory_.get(), data,
                                 byte_count(input.info.dtype, shape), shape.data(), shape.size(), input.type);
    api_.check(api_->BindInput(binding_.get(), input.info.name.c_str(), value.get()));
    return true;
  }

  void launch() override {
    // Binding again drops the last results, whose shapes may not be this run's.
    for (std::size_t i = 0; i < fetched_.size(); ++i) {
      api_.check(api_->BindOutputToDevice(binding_.get(), fetched_[i].c_str(),
                                          (is_written_on_device_[i] ? device_memory_ : host_memory_).get()));
    }
    const DenormalScope scope(flush_denormals_);
    try {
      api_.check(api_->RunWithBinding(session_.get(), run_options_.get(), binding_.get()));
    } catch (const Error& error) {
      explain_missing_library(error, device_);
      throw;
    }
  }
  void wait() override { stream->wait(); }
  bool asynchronous() const override { return true; }
  std::optional<void*> cuda_stream() const override { return stream->get(); }

  void read_output(std::size_t index, Tensor& tensor) override {
    const auto all = results();
    if (index >= outputs_.size()) {
      std::vector<OrtValue*> values(all.size());
      std::ranges::transform(all, values.begin(), &Owned<OrtValue>::get);
      return read_container(index, values, tensor);
    }
    const Owned<OrtValue>& value = all[index];
    tensor.reset(outputs_[index].info.dtype, shape_of(api_, value.get()));
    if (tensor.dtype() == DType::string) return read_strings(api_, value.get(), tensor);
    copy(is_written_on_device_[index], tensor.bytes().data(), data_of(value), tensor.bytes().size());
    stream->wait();
  }

  void after_first_run() override {
    if (tensorrt) tensorrt->after_first_run();
  }

  ReadBack read_back() const override {
    ReadBack facts = Network::read_back();
    facts.accelerator = accelerator_;
    if (tensorrt) facts.cache_hit = tensorrt->cache_hit();
    return facts;
  }

 private:
  struct Feed {
    Shape shape;
    std::optional<bool> is_read_on_device;
    Owned<OrtValue> own{nullptr, nullptr};
  };

  /// Each tensor stays where its operator runs, so that a run copies none of them.
  void find_places() {
    const auto by_name = [](const std::vector<bool>& places, auto name_at) {
      std::map<std::string, bool> named;
      for (std::size_t i = 0; i < places.size(); ++i) named[name_at(i)] = places[i];
      return named;
    };
    const auto read = by_name(inputs_on_device(api_, session_.get()), [&](std::size_t i) { return input_name(i); });
    for (const Port& input : inputs_) {
      Feed& feed = feeds_.emplace_back();
      if (read.contains(input.info.name)) feed.is_read_on_device = read.at(input.info.name);
    }
    const auto made = by_name(outputs_on_device(api_, session_.get()), [&](std::size_t i) { return output_name(i); });
    for (std::size_t i = 0; i < fetched_.size(); ++i) {
      const bool holds_numbers = i < outputs_.size() && outputs_[i].info.dtype != DType::string;
      is_written_on_device_.push_back(holds_numbers && (made.empty() || made.at(fetched_[i])));
      if (!holds_numbers && !made.empty() && made.at(fetched_[i])) note_timed_copies("output", fetched_[i]);
    }
  }

  void note_timed_copies(std::string_view role, const std::string& name) {
    log_.notice(
        "copies_timed",
        format("ONNX Runtime keeps the {} '{}' on the host, so every time includes any copy of it to or from the GPU.",
               role, name));
  }

  void count_operators(const Request& request) {
    if (request.option("cpu_fallback") == "off") accelerator_.cpu_operators = 0;
    const auto placement = read_placement(api_, session_.get());
    if (!placement) return;
    if (placement->kernels == 0) refuse_idle_device(request, "onnxruntime");
    if (tensorrt && placement->in_tensorrt == 0) {
      fail(ErrorKind::unavailable, "option provider: TensorRT takes none of the model's operators. Leave it out");
    }
    if (placement->on_cpu == 0 && !request.is_on("cpu_fallback")) require_one_thread(request);
    accelerator_ = {.device_operators = placement->on_device, .cpu_operators = placement->on_cpu};
  }

  void* data_of(const Owned<OrtValue>& value) const { return api_.get<void*>(api_->GetTensorMutableData, value.get()); }

  void copy(bool crosses_to_device, void* to, const void* from, std::size_t size) const {
    if (crosses_to_device) return stream->copy(to, from, size);
    if (size != 0) std::memcpy(to, from, size);
  }

  std::vector<Owned<OrtValue>> results() const {
    OrtValue** values = nullptr;
    const auto count = api_.get<std::size_t>(api_->GetBoundOutputValues, binding_.get(), api_.allocator(), &values);
    std::vector<Owned<OrtValue>> owned;
    owned.reserve(count);
    for (std::size_t i = 0; i < count; ++i) owned.emplace_back(values[i], api_->ReleaseValue);
    api_.check(api_->AllocatorFree(api_.allocator(), static_cast<void*>(values)));
    return owned;
  }

  LoadLog& log_;
  Device device_;
  Accelerator accelerator_;
  Owned<OrtMemoryInfo> host_memory_;
  Owned<OrtMemoryInfo> device_memory_;
  Owned<OrtAllocator> allocator_;
  Owned<OrtRunOptions> run_options_;
  std::vector<Feed> feeds_;
  std::vector<bool> is_written_on_device_;  ///< For each of `fetched_`.
  Owned<OrtIoBinding> binding_;
};

}  // namespace

bool can_use_cuda(const Api& api, const fs::path& library) try {
  if (!is_cuda_build(api)) return false;
  const auto environment = api.environment();
  LoadLog unused;
  load_cuda_provider(api, library, {"cuda", 0}, unused);
  return true;
} catch (const Error&) {
  return false;
}

std::unique_ptr<RuntimeSession> open_on_cuda(const Api& api, const Request& request, LoadLog& log) {
  try {
    return std::make_unique<CudaSession>(api, request, log);
  } catch (const Error& error) {
    explain_missing_library(error, request.device);
    if (std::string_view(error.what()).find("fallback to CPU EP") == std::string_view::npos) throw;
    fail(ErrorKind::unavailable,
         "some of the model's operators would run on the CPU, not on {}. Leave out cpu_fallback=off to allow that",
         to_string(request.device));
  }
}

}  // namespace inferometer::ort
