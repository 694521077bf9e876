#pragma once

#include <string>
#include <vector>

#include "adapters/onnxruntime/api.hpp"
#include "adapters/onnxruntime/container.hpp"
#include "runtime/runtime.hpp"
#include "runtime/vendor_file.hpp"

namespace inferometer::ort {

struct Port {
  TensorInfo info;
  /// The library's own code, since its newest types are not numbered as in ONNX.
  ONNXTensorElementDataType type;
};

/// A sequence or an optional, which is fed as two of the inputs.
struct ContainerInput {
  std::size_t values = 0;
  std::size_t structure = 0;
  Container container;
};

/// The request's options, for the CPU.
Owned<OrtSessionOptions> session_options(const Api& api, const Request& request);

/// An OrtSession and its interface: what the sessions of every device have in common.
class Network : public RuntimeSession {
 public:
  std::vector<TensorInfo> inputs() const override;
  std::vector<TensorInfo> outputs() const override;
  ReadBack read_back() const override { return {.version = api_.version()}; }
  std::vector<ProfiledRun> end_profile() override;

 protected:
  /// Calls `make_options` once the library's logger exists.
  Network(const Api& api, const Request& request, LoadLog& log,
          const std::function<Owned<OrtSessionOptions>()>& make_options);

  /// By the library's own numbering.
  std::string input_name(std::size_t position) const;
  std::string output_name(std::size_t position) const;
  /// A usage error if a shape changes a size that the model fixes.
  void check_shapes(std::span<const Shape> shapes) const;
  /// For an index beyond `outputs_`. The results are those of `fetched_`.
  void read_container(std::size_t index, std::span<OrtValue* const> results, Tensor& tensor) const;

  Api api_;
  bool flush_denormals_;
  Owned<OrtEnv> environment_{nullptr, nullptr};
  Owned<OrtSession> session_{nullptr, nullptr};
  std::vector<Port> inputs_;
  std::vector<ContainerInput> container_inputs_;
  std::vector<Port> outputs_;  ///< Those that are tensors.
  /// The names of `outputs_`, and then of the sequences, maps and optionals.
  std::vector<std::string> fetched_;

 private:
  void describe_inputs(const Entry& entry);
  void describe_outputs(const Entry& entry);

  std::vector<Container> containers_;
  std::optional<VendorFile> trace_;
};

std::unique_ptr<RuntimeSession> open_on_cpu(const Api& api, const Request& request, LoadLog& log);

/// Whether the build has CUDA, and the machine its libraries and a device.
bool can_use_cuda(const Api& api, const fs::path& library);
std::unique_ptr<RuntimeSession> open_on_cuda(const Api& api, const Request& request, LoadLog& log);

}  // namespace inferometer::ort
