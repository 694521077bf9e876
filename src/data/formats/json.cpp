#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/units.hpp"
#include "data/convert.hpp"
#include "data/formats/formats.hpp"
#include "data/limits.hpp"
#include "data/whole_numbers.hpp"

namespace inferometer {
namespace {

using Json = nlohmann::json;

/// Before parsing, because the parser would build every level.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      if (text[i] == '\\') ++i;
    } else if (text[i] == ']' || text[i] == '}') {
      --depth;
    } else if ((text[i] == '[' || text[i] == '{') && ++depth > limits::json_depth) {
      fail(ErrorKind::file, "the JSON is nested more than {} deep, which is the limit", limits::json_depth);
    }
  }
}

void collect(const Json& value, std::span<const std::int64_t> shape, std::vector<const Json*>& leaves) {
  if (shape.empty() && value.is_primitive() && !value.is_null()) return leaves.push_back(&value);
  if (shape.empty() || !value.is_array() || std::cmp_not_equal(value.size(), shape.front())) {
    fail(ErrorKind::file, "after {}: expected {}, found {}", count_of(leaves.size(), "value"),
         shape.empty() ? "a number, a boolean or a string" : format("a list of {}", shape.front()),
         value.is_array() ? format("a list of {}", value.size()) : value.type_name());
  }
  for (const Json& item : value) collect(item, shape.subspan(1), leaves);
}

DType type_of(const Json& leaf) {
  if (leaf.is_string()) return DType::string;
  if (leaf.is_boolean()) return DType::boolean;
  const bool too_large = leaf.is_number_unsigned() && leaf.get<std::uint64_t>() > INT64_MAX;
  return leaf.is_number_float() || too_large ? DType::float64 : DType::int64;
}

Tensor read_nested(const Json& value) {
  Shape shape;
  for (const Json* level = &value; level->is_array(); level = &level->front()) {
    shape.push_back(static_cast<std::int64_t>(level->size()));
    if (level->empty()) break;
  }
  std::vector<const Json*> leaves;
  collect(value, shape, leaves);
  DType dtype = leaves.empty() ? DType::float64 : type_of(*leaves.front());
  for (const Json* leaf : leaves) {
    if (type_of(*leaf) == dtype) continue;
    if (!leaf->is_number() || !leaves.front()->is_number()) {
      fail(ErrorKind::file, "the list mixes {}s and {}s", leaves.front()->type_name(), leaf->type_name());
    }
    dtype = DType::float64;
  }
  Tensor tensor(dtype, shape);
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    switch (dtype) {
      case DType::string: leaves[i]->get_to(tensor.strings()[i]); break;
      case DType::boolean: leaves[i]->get_to(tensor.values<bool>()[i]); break;
      case DType::int64: leaves[i]->get_to(tensor.values<std::int64_t>()[i]); break;
      default: leaves[i]->get_to(tensor.values<double>()[i]);
    }
  }
  return tensor;
}

const Json* find_either(const Json& object, const char* key, const char* other_key) {
  return object.contains(key) ? &object[key] : object.contains(other_key) ? &object[other_key] : nullptr;
}

DType read_type(const Json& value) {
  const std::string name = value.is_string() ? value.get<std::string>() : value.type_name();
  const auto dtype = find_dtype(name == "float" || name == "int" ? name + "32" : name);
  if (!dtype) fail(ErrorKind::file, "expected a type such as \"float32\", found '{}'", printable(name));
  return *dtype;
}

Array without_type(const std::string& name, Tensor tensor, Array::Form form) {
  WholeNumbers numbers;
  if (tensor.dtype() == DType::int64) {
    for (const std::int64_t value : tensor.values<std::int64_t>()) numbers.see(static_cast<double>(value));
  } else if (tensor.dtype() == DType::float64) {
    for (const double value : tensor.values<double>()) numbers.see(value);
  }
  Array array = array_in_memory(name, std::move(tensor), form);
  array.whole_numbers = numbers.bounds();
  return array;
}

bool is_record(const Json& value) { return value.contains("shape") && find_either(value, "data", "raw") != nullptr; }

/// {"shape": [...], "data": [...]}, with "dtype" if it is known. MegEngine writes "raw" and "type".
Array read_record(const std::string& name, const Json& record) {
  if (!is_record(record)) fail(ErrorKind::file, "expected a list, or an object with \"shape\" and \"data\"");
  const Tensor sizes =
      with_context("shape", [&] { return convert_exactly(read_nested(record["shape"]), DType::int64); });
  if (sizes.size() > max_rank) fail(ErrorKind::file, "the shape has {} axes; the limit is {}", sizes.size(), max_rank);
  const Shape shape(sizes.values<std::int64_t>().begin(), sizes.values<std::int64_t>().end());
  Tensor tensor = read_nested(*find_either(record, "data", "raw"));
  if (tensor.size() != element_count(shape)) {
    fail(ErrorKind::file, "the shape takes {}, but there are {}", count_of(element_count(shape), "value"),
         tensor.size());
  }
  tensor.reset(tensor.dtype(), shape);
  const Json* type = find_either(record, "dtype", "type");
  if (type == nullptr) return without_type(name, std::move(tensor), Array::Form::written);
  return array_in_memory(name, convert_exactly(std::move(tensor), read_type(*type)));
}

Array read_value(const std::string& name, const Json& value) {
  if (value.is_object()) return read_record(name, value);
  Tensor tensor = read_nested(value);
  const Array::Form form = tensor.shape().size() == 1 ? Array::Form::list : Array::Form::written;
  return without_type(name, std::move(tensor), form);
}

Json parse(std::string_view text) {
  if (text.size() > limits::json_bytes) {
    fail(ErrorKind::file, "a JSON file may have at most {}. Save the data as .npy", format_bytes(limits::json_bytes));
  }
  check_depth(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorKind::file, "not valid JSON:{}", printable(message.substr(message.find(']') + 1, 200)));
  }
}

}  // namespace

std::vector<Array> read_json(std::string_view text) {
  const Json document = parse(text);
  if (!document.is_object() || is_record(document)) return {read_value("", document)};
  std::vector<Array> arrays;
  for (const auto& item : document.items()) {
    arrays.push_back(with_context(printable(item.key()), [&] { return read_value(item.key(), item.value()); }));
  }
  return arrays;
}

}  // namespace inferometer
