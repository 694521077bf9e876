#pragma once

#include "adapters/megengine/settings.hpp"

namespace inferometer::megengine {

/// A number that no other live session has. The runtime gives each CPU device number its own threads.
class CpuSlot {
 public:
  CpuSlot();
  CpuSlot(const CpuSlot&) = delete;
  CpuSlot& operator=(const CpuSlot&) = delete;
  ~CpuSlot();

  int number() const { return number_; }

 private:
  int number_ = 0;
};

/// A graph that is loaded for inputs of one set of shapes.
class Network {
 public:
  /// The runtime keeps pointers into `graph`. An input whose rank is not known stays as the file has it.
  /// Off the CPU, the inputs and the `device_outputs` stay on the device, so that a run copies none of them.
  Network(const Api& api, const Settings& settings, Tensor& graph, const std::vector<TensorInfo>& inputs,
          const std::vector<TensorInfo>& device_outputs);

  NetworkHandle handle() const { return handle_.get(); }

  /// As the runtime names them, in the graph's order.
  std::vector<TensorInfo> outputs() const;
  /// Whether the runtime has kept an input or output on the host.
  bool has_host_tensors() const;

  /// The next run plans its memory again.
  void resize_input(std::size_t index, TensorInfo declared, const Shape& shape);
  void write_input(std::size_t index, const Tensor& tensor);
  void bind_input(std::size_t index, std::span<std::byte> memory);
  void read_output(std::size_t index, Tensor& tensor) const;

 private:
  struct Input {
    TensorHandle handle = nullptr;
    Layout layout{};
    bool is_bound = false;
    Tensor replacement;  ///< Binding frees the runtime's own memory; this takes its place afterwards.
  };

  TensorHandle find(const char* name, Phase phase) const;
  Layout layout_of(TensorHandle tensor) const;
  std::byte* memory_of(TensorHandle tensor) const;
  bool is_on_device(TensorHandle tensor) const;
  /// Points `window_` at host memory, and returns it.
  TensorHandle window_on(const Layout& layout, const std::byte* memory) const;

  const Api& api_;
  std::vector<Input> inputs_;
  std::vector<std::string> output_names_;
  std::vector<TensorHandle> outputs_;
  std::unique_ptr<OpaqueNetwork, int (*)(NetworkHandle)> handle_;
  std::unique_ptr<OpaqueTensor, int (*)(TensorHandle)> window_;  ///< The host's end of each copy. Null on the CPU.
};

}  // namespace inferometer::megengine
