#include "runtime/graph_stage.hpp"

#include <algorithm>
#include <numeric>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

namespace inferometer {
namespace graph_stage {
namespace {

/// Calls `visit` with the values of a tensor of i32 or i64.
template <class Visit>
void with_integers(Tensor& tensor, Visit visit) {
  tensor.dtype() == DType::int32 ? visit(tensor.values<std::int32_t>()) : visit(tensor.values<std::int64_t>());
}

}  // namespace
}  // namespace graph_stage

GraphStage::GraphStage(RuntimeSession& session, const std::vector<GraphInput>& inputs, const std::string& result,
                       const GraphStage* first)
    : outputs_(session.outputs()), result_(require_tensor(outputs_, result, "output")) {
  std::vector<std::size_t> wanted{result_};
  const std::vector<TensorInfo> declared = session.inputs();
  for (const GraphInput& plan : inputs) {
    Input& input = inputs_.emplace_back(Input{plan, require_tensor(declared, plan.info.name, "input")});
    if (plan.source.empty()) continue;
    input.first_output = require_tensor(first != nullptr ? first->outputs_ : outputs_, plan.source, "output");
    if (plan.feed == Feed::cache) wanted.push_back(input.own_output = require_tensor(outputs_, plan.source, "output"));
  }
  // A later step of a merged decoder gives only dummies for the encoder's cache, so it is not asked for them.
  if (first == nullptr) {
    wanted.resize(outputs_.size());
    std::iota(wanted.begin(), wanted.end(), 0);
  }
  call_ = session.open_call(wanted);
  if (!call_) fail(ErrorKind::unavailable, "this runtime cannot generate tokens. Use onnxruntime or openvino");
}

void GraphStage::reserve(std::int64_t at_once, std::int64_t in_all, std::int64_t encoded) {
  for (Input& input : inputs_) {
    const auto make = [&](std::int64_t count) -> Tensor& { return input.values = {input.plan.info.dtype, {count}}; };
    const auto fill_with_ones = [](auto values) { std::ranges::fill(values, 1); };
    switch (input.plan.feed) {
      case Feed::tokens: make(at_once); break;
      case Feed::mask: graph_stage::with_integers(make(in_all), fill_with_ones); break;
      case Feed::prompt_mask: graph_stage::with_integers(make(encoded), fill_with_ones); break;
      case Feed::positions:
        graph_stage::with_integers(make(in_all), [](auto values) { std::iota(values.begin(), values.end(), 0); });
        break;
      case Feed::has_cache: make(2).bytes()[1] = std::byte{1}; break;
      case Feed::beam: make(1); break;
      default: break;
    }
  }
}

void GraphStage::share_cache(std::int64_t length) {
  for (Input& input : inputs_) {
    if (input.plan.feed != Feed::cache) continue;
    Shape shape = input.plan.empty;
    std::ranges::replace(shape, 0, length);
    input.values = Tensor(input.plan.info.dtype, shape);
    input.is_shared = call_->share(input.index, input.own_output, input.values);
    if (!input.is_shared) input.values = Tensor();
  }
}

void GraphStage::forget() {
  call_->forget();
  for (const Input& input : inputs_) {
    if (input.plan.feed == Feed::beam) feed_row(input, 0, 1);
    if (!input.plan.empty.empty() && !input.is_shared) call_->feed(input.index, input.plan.empty, {});
  }
}

void GraphStage::take_request(std::span<const Tensor> inputs) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].plan.feed == Feed::request_input)
      call_->feed(inputs_[i].index, inputs[i].shape(), inputs[i].bytes());
  }
}

void GraphStage::take_encoded(GraphStage& encoder, std::int64_t prompt_tokens) {
  for (const Input& input : inputs_) {
    if (input.plan.feed == Feed::encoded) call_->pass(input.index, *encoder.call_, encoder.result_);
    if (input.plan.feed == Feed::prompt_mask) feed_row(input, 0, prompt_tokens);
  }
}

void GraphStage::take_encoder_cache(GraphStage& first) {
  for (const Input& input : inputs_) {
    if (input.plan.feed == Feed::encoder_cache) call_->pass(input.index, *first.call_, input.first_output);
  }
}

void GraphStage::take_cache(GraphStage& source) {
  for (const Input& input : inputs_) {
    if (input.plan.feed == Feed::cache && !input.is_shared)
      call_->pass(input.index, *source.call_, &source == this ? input.own_output : input.first_output);
  }
}

void GraphStage::run(std::span<const std::int64_t> tokens, std::int64_t past) {
  const std::int64_t count = std::ssize(tokens);
  for (Input& input : inputs_) {
    switch (input.plan.feed) {
      case Feed::tokens:
        graph_stage::with_integers(input.values, [&](auto values) { std::ranges::copy(tokens, values.begin()); });
        feed_row(input, 0, count);
        break;
      case Feed::positions: feed_row(input, past, count); break;
      case Feed::mask: feed_row(input, 0, past + count); break;
      case Feed::has_cache: feed_row(input, past != 0 ? 1 : 0, 1); break;
      default: break;
    }
  }
  call_->run();
}

void GraphStage::feed_row(const Input& input, std::int64_t first, std::int64_t count) {
  row_.assign(input.plan.info.shape.size(), 1);
  row_.back() = count;
  const std::int64_t width = traits(input.values.dtype()).bits / 8;
  call_->feed(input.index, row_, input.values.bytes().subspan(first * width, count * width));
}

}  // namespace inferometer
