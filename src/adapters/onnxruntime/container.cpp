#include "adapters/onnxruntime/container.hpp"

#include <algorithm>

#include "adapters/onnxruntime/values.hpp"
#include "core/dtype.hpp"
#include "core/elements.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"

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
    case ONNX_TYPE_TENSOR:
      dtype_ = dtype_of(api_, api_.get<const OrtTensorTypeAndShapeInfo*>(api_->CastTypeInfoToTensorInfo, type));
      return;
    case ONNX_TYPE_SEQUENCE:
      return look_at_result(api_->GetSequenceElementType,
                            api_.get<const OrtSequenceTypeInfo*>(api_->CastTypeInfoToSequenceTypeInfo, type));
    case ONNX_TYPE_MAP:
      holds_maps_ = true;
      return look_at_result(api_->GetMapValueType,
                            api_.get<const OrtMapTypeInfo*>(api_->CastTypeInfoToMapTypeInfo, type));
    case ONNX_TYPE_OPTIONAL:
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
  Shape shape{0};
  for (const Tensor& item : items) shape[0] += std::ssize(item);
  const auto is_like_first = [&](const Tensor& item) { return item.shape() == items[0].shape(); };
  if (!items.empty() && std::ranges::all_of(items, is_like_first)) {
    shape = items[0].shape();
    shape.insert(shape.begin(), std::ssize(items));
  }
  Tensor values(dtype_, shape);
  std::size_t filled = 0;
  for (const Tensor& item : items) {
    copy_elements(item, 0, values, filled, item.size());
    filled += item.size();
  }
  return values;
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

}  // namespace inferometer::ort
