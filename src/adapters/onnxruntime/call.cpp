#include "adapters/onnxruntime/call.hpp"

#include <algorithm>

#include "adapters/onnxruntime/values.hpp"
#include "runtime/denormals.hpp"

namespace inferometer::ort {
namespace {

/// A result may be the input of two graphs, and the C API has no way to copy a reference to it.
using SharedValue = std::shared_ptr<OrtValue>;

class CpuCall final : public GraphCall {
 public:
  CpuCall(const Api& api, OrtSession& session, std::span<const Port> inputs, std::span<const Port> outputs,
          std::span<const std::size_t> wanted, bool flush_denormals)
      : api_(api),
        session_(session),
        inputs_(inputs),
        flush_denormals_(flush_denormals),
        host_(api.host_memory()),
        place_of_(outputs.size()),
        feeds_(inputs.size()),
        results_(wanted.size()),
        is_shared_(wanted.size()),
        raw_feeds_(inputs.size()),
        raw_results_(wanted.size()) {
    for (const Port& input : inputs) input_names_.push_back(input.info.name.c_str());
    for (const std::size_t output : wanted) {
      place_of_[output] = output_names_.size();
      output_names_.push_back(outputs[output].info.name.c_str());
    }
  }

  void feed(std::size_t input, const Shape& shape, std::span<const std::byte> memory) override {
    // Run never writes to an input.
    feeds_[input] = api_.make(api_->ReleaseValue, api_->CreateTensorWithDataAsOrtValue, host_.get(),
                              const_cast<std::byte*>(memory.data()), memory.size(), shape.data(), shape.size(),
                              inputs_[input].type);
  }

  void pass(std::size_t input, GraphCall& source, std::size_t output) override {
    const auto& other = static_cast<CpuCall&>(source);
    feeds_[input] = other.results_[other.place_of_[output]];
  }

  // GroupQueryAttention leaves the past where it is if it finds the present at the same address.
  bool share(std::size_t input, std::size_t output, Tensor& buffer) override {
    feed(input, buffer.shape(), buffer.bytes());
    results_[place_of_[output]] = feeds_[input];
    is_shared_[place_of_[output]] = true;
    return true;
  }

  void run() override {
    const DenormalScope scope(flush_denormals_);
    drop_results();
    for (std::size_t i = 0; i < feeds_.size(); ++i) raw_feeds_[i] = feeds_[i].get();
    for (std::size_t i = 0; i < results_.size(); ++i) raw_results_[i] = results_[i].get();
    api_.check(api_->Run(&session_, nullptr, input_names_.data(), raw_feeds_.data(), raw_feeds_.size(),
                         output_names_.data(), output_names_.size(), raw_results_.data()));
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (!is_shared_[i]) results_[i] = SharedValue(raw_results_[i], api_->ReleaseValue);
    }
  }

  OutputView view(std::size_t output) override {
    OrtValue* value = results_[place_of_[output]].get();
    viewed_shape_ = shape_of(api_, value);
    return {viewed_shape_, static_cast<const std::byte*>(api_.get<void*>(api_->GetTensorMutableData, value))};
  }

  void forget() override {
    drop_results();
    for (SharedValue& value : feeds_) {
      if (std::ranges::find(results_, value) == results_.end()) value.reset();
    }
  }

 private:
  void drop_results() {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (!is_shared_[i]) results_[i].reset();
    }
  }

  const Api& api_;
  OrtSession& session_;
  std::span<const Port> inputs_;
  bool flush_denormals_;
  Owned<OrtMemoryInfo> host_;
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<std::size_t> place_of_;  ///< Of each wanted output, among the results.
  std::vector<SharedValue> feeds_;
  std::vector<SharedValue> results_;
  std::vector<bool> is_shared_;  ///< Whether a result is also a feed, and so stays.
  std::vector<const OrtValue*> raw_feeds_;
  std::vector<OrtValue*> raw_results_;
  Shape viewed_shape_;
};

}  // namespace

std::unique_ptr<GraphCall> open_cpu_call(const Api& api, OrtSession& session, std::span<const Port> inputs,
                                         std::span<const Port> outputs, std::span<const std::size_t> wanted,
                                         bool flush_denormals) {
  return std::make_unique<CpuCall>(api, session, inputs, outputs, wanted, flush_denormals);
}

}  // namespace inferometer::ort
