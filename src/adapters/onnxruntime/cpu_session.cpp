#include <algorithm>

#include "adapters/onnxruntime/call.hpp"
#include "adapters/onnxruntime/network.hpp"
#include "adapters/onnxruntime/values.hpp"
#include "core/copy_bytes.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "runtime/denormals.hpp"

namespace inferometer::ort {
namespace {

/// Owned values, in the array that Run takes.
class Values {
 public:
  Values(const Api& api, std::size_t count) : release_(api->ReleaseValue), values_(count) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() { clear(); }

  OrtValue** data() { return values_.data(); }
  OrtValue* operator[](std::size_t index) const { return values_[index]; }

  void set(std::size_t index, OrtValue* value) {
    if (values_[index] != nullptr) release_(values_[index]);
    values_[index] = value;
  }

  void clear() {
    for (std::size_t i = 0; i < values_.size(); ++i) set(i, nullptr);
  }

 private:
  void (*release_)(OrtValue*);
  std::vector<OrtValue*> values_;
};

class CpuSession final : public Network {
 public:
  CpuSession(const Api& api, const Request& request, LoadLog& log)
      : Network(api, request, log, [&] { return session_options(api, request); }),
        copies_(inputs_.size()),
        feeds_(api, inputs_.size()),
        results_(api, fetched_.size()) {
    for (const Port& input : inputs_) input_names_.push_back(input.info.name.c_str());
    for (const std::string& name : fetched_) output_names_.push_back(name.c_str());
    // Some operators append to the strings and sequences that they are given.
    always_drops_results_ = fetched_.size() > outputs_.size() || std::ranges::any_of(outputs_, [](const Port& output) {
                              return output.info.dtype == DType::string;
                            });
    // A run that is tried again would be two in the profile.
    always_drops_results_ |= request.instruments.profile;
  }

  std::unique_ptr<GraphCall> open_call(std::span<const std::size_t> wanted) override {
    return open_cpu_call(api_, *session_, inputs_, outputs_, wanted, flush_denormals_);
  }

  void prepare(std::span<const Shape> shapes) override {
    check_shapes(shapes);
    shapes_.assign(shapes.begin(), shapes.end());
    results_.clear();
    feeds_.clear();
    is_copy_.assign(inputs_.size(), false);
    is_bound_.assign(fetched_.size(), false);
    has_bound_input_ = can_keep_results_ = false;
  }

  void write_input(std::size_t index, const Tensor& tensor) override {
    can_keep_results_ = false;
    if (const ContainerInput* input = container_with(index)) return write_part(*input, index, tensor);
    if (tensor.dtype() == DType::string) return feeds_.set(index, copy_strings(api_, tensor).release());
    Tensor& copy = copies_[index];
    if (!is_copy_[index]) {
      copy.reset(tensor.dtype(), tensor.shape());
      feed_from(index, copy.bytes());
      is_copy_[index] = true;
    }
    copy_bytes(tensor.bytes(), copy.bytes().data());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    if (is_passed_through(inputs_[index]) || container_with(index) != nullptr) return false;
    feed_from(index, memory);
    is_copy_[index] = can_keep_results_ = false;
    has_bound_input_ = true;
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    if (index >= outputs_.size()) return false;
    const Port& output = outputs_[index];
    if (is_passed_through(output)) return false;
    const TensorInfo sized = with_named_sizes(output.info);
    if (sized.byte_size() != memory.size()) return false;
    results_.set(index, wrap_memory(api_, output.type, sized.shape, memory).release());
    is_bound_[index] = true;
    return true;
  }

  // Run is faster when it is given the last results to write over, but fails if their shapes are not this run's,
  // whatever the model declares. So they are kept only while the inputs are known to be the same.
  void launch() override {
    const DenormalScope scope(flush_denormals_);
    if (!can_keep_results_) drop_results();
    OrtStatus* status = run();
    if (status != nullptr && can_keep_results_) {
      // Random operators can change a shape on the same inputs.
      api_->ReleaseStatus(status);
      always_drops_results_ = true;
      drop_results();
      status = run();
    }
    can_keep_results_ = status == nullptr && !always_drops_results_ && !has_bound_input_;
    api_.check(status);
  }

  void read_output(std::size_t index, Tensor& tensor) override {
    if (index >= outputs_.size()) return read_container(index, {results_.data(), fetched_.size()}, tensor);
    OrtValue* value = results_[index];
    tensor.reset(outputs_[index].info.dtype, shape_of(api_, value));
    if (tensor.dtype() == DType::string) return read_strings(api_, value, tensor);
    const auto* data = static_cast<const std::byte*>(api_.get<void*>(api_->GetTensorMutableData, value));
    std::copy_n(data, tensor.bytes().size(), tensor.bytes().begin());
  }

 private:
  OrtStatus* run() {
    if (container_inputs_.empty()) return run_on(input_names_, feeds_.data());
    // The graph has no input for a container's structure, and an optional that holds nothing is left out.
    present_names_.clear();
    present_feeds_.clear();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (feeds_[i] == nullptr) continue;
      present_names_.push_back(input_names_[i]);
      present_feeds_.push_back(feeds_[i]);
    }
    return run_on(present_names_, present_feeds_.data());
  }

  OrtStatus* run_on(const std::vector<const char*>& names, OrtValue* const* feeds) {
    return api_->Run(session_.get(), nullptr, names.data(), feeds, names.size(), output_names_.data(),
                     output_names_.size(), results_.data());
  }

  const ContainerInput* container_with(std::size_t index) const {
    const auto has_it = [&](const ContainerInput& each) { return each.values == index || each.structure == index; };
    const auto found = std::ranges::find_if(container_inputs_, has_it);
    return found != container_inputs_.end() ? &*found : nullptr;
  }

  /// The value is made once both of its parts have been written.
  void write_part(const ContainerInput& input, std::size_t index, const Tensor& tensor) {
    copies_[index] = tensor;
    is_copy_[index] = true;
    if (!is_copy_[input.values] || !is_copy_[input.structure]) return;
    with_context(format("input '{}'", inputs_[input.values].info.name), [&] {
      feeds_.set(input.values, input.container.make(copies_[input.values], copies_[input.structure]).release());
    });
  }

  void drop_results() {
    for (std::size_t i = 0; i < output_names_.size(); ++i) {
      if (!is_bound_[i]) results_.set(i, nullptr);
    }
  }

  void feed_from(std::size_t index, std::span<std::byte> memory) {
    feeds_.set(index, wrap_memory(api_, inputs_[index].type, shapes_[index], memory).release());
  }

  /// An input that is also an output comes back as the same memory, with nothing written.
  bool is_passed_through(const Port& port) const {
    return std::ranges::find(input_names_, port.info.name) != input_names_.end() &&
           std::ranges::find(output_names_, port.info.name) != output_names_.end();
  }

  /// Fills in each open size that shares its name with one of an input.
  TensorInfo with_named_sizes(TensorInfo output) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const auto& names = inputs_[i].info.dim_names;
      for (std::size_t axis = 0; axis < output.dim_names.size(); ++axis) {
        const auto same = std::ranges::find(names, output.dim_names[axis]);
        if (same != names.end() && !same->empty()) output.shape[axis] = shapes_[i][same - names.begin()];
      }
    }
    return output;
  }

  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<const char*> present_names_;
  std::vector<OrtValue*> present_feeds_;
  std::vector<Shape> shapes_;
  std::vector<Tensor> copies_;
  std::vector<bool> is_copy_;   ///< Whether an input's feed works in `copies_`.
  std::vector<bool> is_bound_;  ///< Whether a result works in the caller's memory.
  bool has_bound_input_ = false;
  bool always_drops_results_ = false;
  bool can_keep_results_ = false;
  Values feeds_;
  Values results_;
};

}  // namespace

std::unique_ptr<RuntimeSession> open_on_cpu(const Api& api, const Request& request, LoadLog& log) {
  return std::make_unique<CpuSession>(api, request, log);
}

}  // namespace inferometer::ort
