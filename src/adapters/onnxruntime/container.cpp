#include "adapters/onnxruntime/container.hpp"

#include <algorithm>

#include "adapters/onnxruntime/values.hpp"
#include "core/copy_bytes.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/stack.hpp"

namespace inferometer::ort {
namespace {

DType dtype_of(const Api& api, const OrtTensorTypeAndShapeInfo* tensor) {
  const auto type = api.get<ONNXTensorElementDataType>(api->GetTensorElementType, tensor);
  const auto dtype = type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1 ? dtype_from_onnx(type) : std::nullopt;
  if (!dtype) fail(ErrorKind::file, "it has no element type. Declare it in the model");
  return *dtype;
}

Tensor copy_of(const Api& api, const OrtValue* value) {
  const auto info = api.make(api->ReleaseTensorTypeAndShapeInfo, api->GetTensorTypeAndShape, value);
  Tensor tensor(dtype_of(api, info.get()), shape_of(api, info.get()));
  if (tensor.dtype() == DType::string) {
    read_strings(api, value, tensor);
  } else {
    // The API has no call for the data of a constant value.
    const auto* data = static_cast<std::byte*>(api.get<void*>(api->GetTensorMutableData, const_cast<OrtValue*>(value)));
    std::copy_n(data, tensor.bytes().size(), tensor.bytes().begin());
  }
  return tensor;
}

}  // namespace

Container::Container(const Api& api, const OrtTypeInfo* type) : api_(api) { look_inside(type); }

void Container::look_inside(const OrtTypeInfo* type) {
  const auto look_at_result = [&](auto function, const auto* container) {
    look_inside(api_.make(api_->ReleaseTypeInfo, function, container).get());
  };
  switch (api_.get<ONNXType>(api_->GetOnnxTypeFromTypeInfo, type)) {
    case ONNX_TYPE_TENSOR: {
      const auto* tensor = api_.get<const OrtTensorTypeAndShapeInfo*>(api_->CastTypeInfoToTensorInfo, type);
      dtype_ = dtype_of(api_, tensor);
      element_type_ = api_.get<ONNXTensorElementDataType>(api_->GetTensorElementType, tensor);
      return;
    }
    case ONNX_TYPE_SEQUENCE:
      is_sequence_ = true;
      return look_at_result(api_->GetSequenceElementType,
                            api_.get<const OrtSequenceTypeInfo*>(api_->CastTypeInfoToSequenceTypeInfo, type));
    case ONNX_TYPE_MAP:
      holds_maps_ = true;
      return look_at_result(api_->GetMapValueType,
                            api_.get<const OrtMapTypeInfo*>(api_->CastTypeInfoToMapTypeInfo, type));
    case ONNX_TYPE_OPTIONAL:
      is_optional_ = true;
      return look_at_result(api_->GetOptionalContainedTypeInfo,
                            api_.get<const OrtOptionalTypeInfo*>(api_->CastTypeInfoToOptionalTypeInfo, type));
    default: fail(ErrorKind::file, "it is sparse or opaque, and so cannot be read. Export it as a tensor");
  }
}

void Container::collect(const OrtValue* value, bool keys, std::vector<Tensor>& items) const {
  if (value == nullptr || api_.get<int>(api_->HasValue, value) == 0) return;
  const auto collect_part = [&](int index) {
    collect(api_.make(api_->ReleaseValue, api_->GetValue, value, index, api_.allocator()).get(), keys, items);
  };
  const auto kind = api_.get<ONNXType>(api_->GetValueType, value);
  if (kind == ONNX_TYPE_TENSOR) return items.push_back(copy_of(api_, value));
  if (kind == ONNX_TYPE_MAP) return collect_part(keys ? 0 : 1);
  const auto count = static_cast<int>(api_.get<std::size_t>(api_->GetValueCount, value));
  for (int index = 0; index < count; ++index) collect_part(index);
}

Tensor Container::read_values(const OrtValue* value) const {
  std::vector<Tensor> items;
  collect(value, false, items);
  return stack(dtype_, items);
}

Tensor Container::read_structure(const OrtValue* value) const {
  std::vector<Tensor> items;
  collect(value, true, items);
  Tensor structure(DType::string, {std::ssize(items)});
  std::ranges::transform(items, structure.strings().begin(), [&](const Tensor& item) {
    if (!holds_maps_) return shape_argument(item.shape());
    return item.dtype() == DType::string ? join(item.strings()) : join(item.values<std::int64_t>());
  });
  return structure;
}

Owned<OrtValue> Container::copy_to_value(const Tensor& tensor) const {
  if (tensor.dtype() == DType::string) return copy_strings(api_, tensor);
  auto value = api_.make(api_->ReleaseValue, api_->CreateTensorAsOrtValue, api_.allocator(), tensor.shape().data(),
                         tensor.shape().size(), element_type_);
  copy_bytes(tensor.bytes(), api_.get<void*>(api_->GetTensorMutableData, value.get()));
  return value;
}

Owned<OrtValue> Container::make(const Tensor& values, const Tensor& structure) const {
  std::vector<Owned<OrtValue>> items;
  for (const Tensor& item : unstack(values, structure.strings())) items.push_back(copy_to_value(item));
  if (items.empty() && is_optional_) return {nullptr, api_->ReleaseValue};
  if (items.empty())
    fail(ErrorKind::unavailable, "ONNX Runtime's C API cannot make an empty sequence. Give it an item");
  if (!is_sequence_ && items.size() > 1) fail(ErrorKind::usage, "expected one item at most; found {}", items.size());
  if (!is_sequence_) return std::move(items[0]);
  std::vector<const OrtValue*> pointers(items.size());
  std::ranges::transform(items, pointers.begin(), &Owned<OrtValue>::get);
  return api_.make(api_->ReleaseValue, api_->CreateValue, pointers.data(), pointers.size(), ONNX_TYPE_SEQUENCE);
}

}  // namespace inferometer::ort
