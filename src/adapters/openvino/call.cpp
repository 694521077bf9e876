#include "adapters/openvino/call.hpp"

#include "runtime/denormals.hpp"

namespace inferometer::ov {
namespace {

class RequestCall final : public GraphCall {
 public:
  explicit RequestCall(CallContext& context) : context_(context), api_(context.api), request_(make_request()) {}

  void feed(std::size_t input, const Shape& shape, std::span<const std::byte> memory) override {
    set(input, shape, memory.data());
  }

  // The output's own tensor changes its shape during the run, so the input is a new one on the same memory. The CPU
  // plug-in sees that, and writes the output to a second buffer.
  void pass(std::size_t input, GraphCall& source, std::size_t output) override {
    const OutputView passed = source.view(output);
    set(input, passed.shape, passed.data);
  }

  void run() override {
    const DenormalScope scope(context_.flush_denormals);
    ++context_.runs;
    context_.latest = request_.get();
    api_.check(api_.infer(request_.get()), "run the model");
  }

  OutputView view(std::size_t output) override {
    const auto buffer = api_.make("give an output", api_.buffer_free, api_.get_output, request_.get(), output);
    api_.read_shape(*buffer, viewed_shape_);
    void* data = nullptr;
    api_.check(api_.buffer_data(buffer.get(), &data), "give a tensor's memory");
    return {viewed_shape_, static_cast<const std::byte*>(data)};
  }

  void forget() override {
    if (context_.keeps_state && !api_.try_reset(*request_)) request_ = make_request();
  }

 private:
  Owned<InferRequest> make_request() const {
    return api_.make("make a request", api_.request_free, api_.request_create, &context_.compiled);
  }

  void set(std::size_t input, std::span<const std::int64_t> shape, const std::byte* data) {
    // OpenVINO wants an address even for an empty tensor. It never writes to an input.
    void* memory = data != nullptr ? const_cast<std::byte*>(data) : static_cast<void*>(this);
    const auto buffer = api_.make("use the given memory", api_.buffer_free, api_.buffer_wrap,
                                  context_.input_types[input], StaticShape{std::ssize(shape), shape.data()}, memory);
    api_.check(api_.set_input(request_.get(), input, buffer.get()), "set an input");
  }

  CallContext& context_;
  const Api& api_;
  Owned<InferRequest> request_;
  Shape viewed_shape_;
};

}  // namespace

std::unique_ptr<GraphCall> open_request_call(CallContext& context) { return std::make_unique<RequestCall>(context); }

}  // namespace inferometer::ov
