#include "adapters/python/messages.hpp"

#include "core/dtype.hpp"
#include "core/errors.hpp"

namespace inferometer::python {
namespace {

template <class Items>
Json write_list(const Items& items) {
  Json list(Json::Kind::list);
  for (const auto& item : items) list.add(Json(item));
  return list;
}

Json write_tensors(std::span<const TensorInfo> tensors) {
  Json list(Json::Kind::list);
  for (const TensorInfo& tensor : tensors) {
    Json& fields = list.add(Json(Json::Kind::object));
    fields.add("name", Json(tensor.name));
    fields.add("dtype", Json(std::string(to_string(tensor.dtype))));
    fields.add("dim_names", write_list(tensor.dim_names));
    if (tensor.rank_known) fields.add("shape", write_list(tensor.shape));
    if (!tensor.quantization) continue;
    Json& quantization = fields.add("quantization", Json(Json::Kind::object));
    quantization.add("scales", write_list(tensor.quantization->scales));
    quantization.add("zero_points", write_list(tensor.quantization->zero_points));
    quantization.add("axis", Json(std::int64_t{tensor.quantization->axis}));
  }
  return list;
}

std::vector<std::int64_t> read_integers(const Json& list) {
  std::vector<std::int64_t> integers;
  for (const Json& item : list.items()) integers.push_back(item.integer());
  return integers;
}

Quantization read_quantization(const Json& fields) {
  Quantization quantization{.zero_points = read_integers(fields["zero_points"]),
                            .axis = static_cast<int>(fields["axis"].integer())};
  for (const Json& scale : fields["scales"].items()) quantization.scales.push_back(scale.number());
  return quantization;
}

Accelerator read_accelerator(const Json& fields) {
  Accelerator accelerator;
  if (const Json* name = fields.find("name")) accelerator.name = name->text();
  if (const Json* driver = fields.find("driver")) accelerator.driver = driver->text();
  if (const Json* count = fields.find("device_operators"))
    accelerator.device_operators = static_cast<int>(count->count());
  if (const Json* count = fields.find("cpu_operators")) accelerator.cpu_operators = static_cast<int>(count->count());
  return accelerator;
}

}  // namespace

Json write_request(const Request& request) {
  Json fields(Json::Kind::object);
  Json& files = fields.add("files", Json(Json::Kind::object));
  for (const ModelFile& file : request.model.files) files.add(file.role, Json(file.path.string()));
  const Entry* entry = request.model.entry(request.entry);
  fields.add("format", Json(request.model.format));
  fields.add("entry", Json(entry != nullptr ? entry->name : request.entry));
  fields.add("device", Json(request.device.kind));
  fields.add("device_index", Json(std::int64_t{request.device.index}));
  fields.add("threads", Json(std::int64_t{request.threads}));
  fields.add("precision", Json(std::string(to_string(request.precision))));
  fields.add("options", write_pairs(request.options));
  if (const auto& layers = request.instruments.layers) {
    Json& asked = fields.add("layers", Json(Json::Kind::object));
    if (!layers->lists) asked.add("wanted", write_strings(layers->wanted));
  }

  const std::optional<Description>& learnt = request.description;
  fields.add("is_described", Json(learnt.has_value()));
  fields.add("keeps_state", Json((entry != nullptr && entry->keeps_state) || (learnt && learnt->keeps_state)));
  if (learnt || entry != nullptr) fields.add("inputs", write_tensors(learnt ? learnt->inputs : entry->inputs));
  if (learnt && learnt->outputs) {
    fields.add("outputs", write_tensors(*learnt->outputs));
  } else if (entry != nullptr) {
    fields.add("outputs", write_tensors(entry->outputs));
  }
  return fields;
}

Json write_shapes(std::span<const Shape> shapes) {
  Json list(Json::Kind::list);
  for (const Shape& shape : shapes) list.add(write_list(shape));
  return list;
}

Json write_strings(std::span<const std::string> strings) { return write_list(strings); }

Json write_pairs(const std::map<std::string, std::string>& pairs) {
  Json fields(Json::Kind::object);
  for (const auto& [key, value] : pairs) fields.add(key, Json(value));
  return fields;
}

DType read_dtype(std::string_view name, std::string_view role, std::string_view tensor) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  fail(ErrorKind::usage, "{} '{}': expected numbers, booleans or strings; found {}", role, tensor, name);
}

std::vector<TensorInfo> read_tensors(const Json& tensors, std::string_view role) {
  std::vector<TensorInfo> infos;
  for (const Json& fields : tensors.items()) {
    TensorInfo& info = infos.emplace_back(fields["name"].text());
    info.dtype = read_dtype(fields["dtype"].text(), role, info.name);
    info.dim_names = read_strings(fields["dim_names"]);
    const Json* shape = fields.find("shape");
    info.rank_known = shape != nullptr;
    if (shape != nullptr) info.shape = read_integers(*shape);
    if (info.dim_names.size() != info.shape.size()) info.dim_names.clear();
    if (const Json* quantization = fields.find("quantization")) info.quantization = read_quantization(*quantization);
  }
  return infos;
}

std::vector<std::string> read_strings(const Json& strings) {
  std::vector<std::string> texts;
  for (const Json& item : strings.items()) texts.push_back(item.text());
  return texts;
}

Parameters read_parameters(const Json& parameters) {
  return {.required = read_strings(parameters["required"]),
          .optional = read_strings(parameters["optional"]),
          .more_by_position = parameters["more_by_position"].flag(),
          .more_by_name = parameters["more_by_name"].flag()};
}

ReadBack read_read_back(const Json& fields) {
  ReadBack read_back{.version = fields["version"].text()};
  if (const Json* threads = fields.find("threads")) read_back.threads = static_cast<int>(threads->integer());
  if (const Json* precision = fields.find("precision")) read_back.precision = parse_precision(precision->text());
  for (const Json& option : fields["options"].fields()) read_back.options[option.key()] = option.text();
  read_back.accelerator = read_accelerator(fields["accelerator"]);
  return read_back;
}

}  // namespace inferometer::python
