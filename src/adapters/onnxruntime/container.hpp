#pragma once

#include <vector>

#include "adapters/onnxruntime/api.hpp"
#include "inferometer/tensor.hpp"

namespace inferometer::ort {

/// Reads an output that is a sequence, a map or an optional as two tensors, so that it can be saved and compared.
/// An input is made from the same two.
class Container {
 public:
  /// A file error for a type that holds neither tensors nor maps.
  Container(const Api& api, const OrtTypeInfo* type);

  DType dtype() const { return dtype_; }
  bool holds_maps() const { return holds_maps_; }

  /// Items of one shape are stacked along a new first axis. Others lie end to end. A map's values are in its keys'
  /// order.
  Tensor read_values(const OrtValue* value) const;
  /// Text for each item: a map's keys, or a tensor's shape.
  Tensor read_structure(const OrtValue* value) const;
  /// The reverse, for tensors in a sequence or an optional. Null for an optional that holds nothing.
  Owned<OrtValue> make(const Tensor& values, const Tensor& structure) const;

 private:
  void look_inside(const OrtTypeInfo* type);
  Owned<OrtValue> copy_to_value(const Tensor& tensor) const;
  /// Appends each tensor, or of each map its keys or its values.
  void collect(const OrtValue* value, bool keys, std::vector<Tensor>& items) const;

  Api api_;
  DType dtype_ = DType::float32;
  ONNXTensorElementDataType element_type_ = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  bool holds_maps_ = false;
  bool is_sequence_ = false;
  bool is_optional_ = false;
};

}  // namespace inferometer::ort
