#include <algorithm>

#include "core/dtype.hpp"
#include "core/protobuf.hpp"
#include "core/shape.hpp"
#include "data/formats/formats.hpp"

namespace inferometer {
namespace {

/// The fields of ONNX's TensorProto.
enum Field : std::uint64_t {
  dims = 1,
  data_type = 2,
  segment = 3,
  float_data = 4,
  int32_data = 5,
  string_data = 6,
  int64_data = 7,
  name = 8,
  raw_data = 9,
  double_data = 10,
  uint64_data = 11,
  external_data = 13,
};

Field list_field(DType dtype) {
  switch (dtype) {
    case DType::float32:
    case DType::complex64: return float_data;
    case DType::float64:
    case DType::complex128: return double_data;
    case DType::int64: return int64_data;
    case DType::uint32:
    case DType::uint64: return uint64_data;
    case DType::string: return string_data;
    default: return int32_data;
  }
}

void check_size(DType dtype, const Shape& shape, std::size_t expected, std::size_t found, std::string_view unit) {
  if (expected == found) return;
  fail(ErrorKind::file, "the tensor is {}, which is {}, but the file holds {}", describe(dtype, shape),
       count_of(expected, unit), found);
}

/// Values stored as a list. Narrow floats are there as their bits, and packed types as one byte to an entry.
Tensor read_list(Bytes message, DType dtype, const Shape& shape) {
  const Field wanted = list_field(dtype);
  const std::size_t width = std::max(traits(dtype).bits / 8, 1);
  std::vector<std::string> strings;
  std::string bytes;
  for (ProtoReader reader(message); const auto field = reader.next();) {
    if (field->number != wanted) continue;
    if (wanted == string_data) {
      strings.push_back(field->text());
    } else if (wanted == float_data || wanted == double_data) {
      bytes += as_text(field->payload);
    } else {
      std::vector<std::int64_t> integers;
      field->append_integers(integers);
      for (const std::int64_t& integer : integers) bytes.append(reinterpret_cast<const char*>(&integer), width);
    }
  }
  if (dtype != DType::string) {
    check_size(dtype, shape, byte_count(dtype, shape), bytes.size(), "byte");
    Tensor tensor(dtype, shape, as_bytes(bytes));
    normalise_booleans(tensor);
    return tensor;
  }
  check_size(dtype, shape, element_count(shape), strings.size(), "string");
  Tensor tensor(dtype, shape);
  std::ranges::move(strings, tensor.strings().begin());
  return tensor;
}

struct Description {
  std::string name;
  std::int64_t type_code = 0;
  Shape shape;
  std::optional<Bytes> raw;
};

Description read_description(Bytes message) {
  Description tensor;
  for (ProtoReader reader(message); const auto field = reader.next();) {
    switch (field->number) {
      case dims: field->append_integers(tensor.shape); break;
      case data_type: tensor.type_code = field->integer(); break;
      case name: tensor.name = field->text(); break;
      case raw_data: tensor.raw = field->bytes(); break;
      case segment: fail(ErrorKind::file, "it is a segment of one");
      case external_data: fail(ErrorKind::file, "its data is in another file");
      default: break;
    }
    if (tensor.shape.size() > max_rank) fail(ErrorKind::file, "it has more than {} axes", max_rank);
  }
  if (!dtype_from_onnx(tensor.type_code)) fail(ErrorKind::file, "its element type {} is not known", tensor.type_code);
  return tensor;
}

}  // namespace

Tensor read_onnx_tensor(Bytes message) {
  const Description description = read_description(message);
  const DType dtype = *dtype_from_onnx(description.type_code);
  if (!description.raw || dtype == DType::string) return read_list(message, dtype, description.shape);
  check_size(dtype, description.shape, byte_count(dtype, description.shape), description.raw->size(), "byte");
  Tensor tensor(dtype, description.shape, *description.raw);
  normalise_booleans(tensor);
  return tensor;
}

Array read_onnx_tensor(const fs::path& path) {
  const MappedFile file(path);
  const auto [tensor_name, type_code, shape, raw] =
      with_context("expected one whole ONNX tensor", [&] { return read_description(file.bytes()); });
  const DType dtype = *dtype_from_onnx(type_code);
  if (!raw || dtype == DType::string) return array_in_memory(tensor_name, read_list(file.bytes(), dtype, shape));
  check_size(dtype, shape, byte_count(dtype, shape), raw->size(), "byte");
  if (traits(dtype).bits < 8) return array_in_memory(tensor_name, Tensor(dtype, shape, *raw));
  Array array = array_at(open_bytes(path).read, raw->data() - file.bytes().data(), dtype, shape);
  array.name = tensor_name;
  return array;
}

}  // namespace inferometer
