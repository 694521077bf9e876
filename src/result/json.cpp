#include "result/json.hpp"

#include <algorithm>
#include <cmath>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "result/fields.hpp"

namespace inferometer {
namespace {

constexpr std::string_view schema_prefix = "inferometer.";

template <class T>
constexpr bool is_error_field = std::is_same_v<T, std::optional<Failure>>;

template <class T>
bool is_empty(const T& value) {
  if constexpr (Nullable<T>) return !value.has_value();
  if constexpr (requires { value.empty(); }) return value.empty();
  return false;
}

template <class T>
Json json_of(const T& value);

template <class T>
void add_fields(Json& object, const T& value) {
  if constexpr (requires { json_form(value); }) {
    add_fields(object, json_form(value));
  } else if constexpr (Keyed<T>) {
    for (const auto& [key, item] : value) object.add(key, json_of(item));
  } else {
    bool has_failed = false;
    for_each_saved_field(value, [&]<class Field>(std::string_view name, Presence presence, const Field& field) {
      if (has_failed || (presence == Presence::if_present && is_empty(field))) return;
      if constexpr (is_a<Field, Inline>) {
        add_fields(object, part_of(field));
      } else if constexpr (!std::is_same_v<Field, CaseLog>) {  // write_json streams the cases
        object.add(name, json_of(field));
      }
      has_failed = is_error_field<Field>;
    });
  }
}

template <class T>
Json json_of(const T& value) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double> || std::is_same_v<T, std::string>) {
    return Json(value);
  } else if constexpr (std::is_integral_v<T>) {
    return Json(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_enum_v<T>) {
    return Json(std::string(to_string(value)));
  } else if constexpr (std::is_same_v<T, NullableText>) {
    return value.empty() ? Json() : Json(std::string(value));
  } else if constexpr (Nullable<T>) {
    return value ? json_of(*value) : Json();
  } else if constexpr (requires { json_form(value); }) {
    return json_of(json_form(value));
  } else if constexpr (requires { value.begin(); } && !Keyed<T>) {
    Json list(Json::Kind::list);
    for (const auto& item : value) list.add(json_of(item));
    return list;
  } else {
    Json object(Json::Kind::object);
    add_fields(object, value);
    return object;
  }
}

std::size_t index_among(std::span<const char* const> names, const Json& json) {
  const auto found = std::ranges::find(names, json.text());
  if (found != names.end()) return found - names.begin();
  fail(ErrorKind::file, "\"{}\": expected one of {}; found '{:.80}'", json.key(),
       join(std::vector<std::string>(names.begin(), names.end())), json.text());
}

void expect_index(const Json& list, std::size_t index, std::size_t size) {
  if (index >= size)
    fail(ErrorKind::file, "\"{}\": expected index {}, found {}", list.key(), index, count_of(size, "item"));
}

template <class T>
void read_value(const Json& json, T& value);

/// Fields that this release does not know are passed over, since a later one may add some.
template <class Record>
void read_fields(const Json& object, Record& record) {
  bool has_failed = false;
  std::vector<std::string_view> known;
  for_each_saved_field(record, [&]<class Field>(std::string_view name, Presence presence, Field& field) {
    known.push_back(name);
    if constexpr (is_a<Field, Inline> && Keyed<Field>) {
      for (const Json& item : object.fields()) {
        if (std::ranges::count(known, item.key()) == 0) read_value(item, field[item.key()]);
      }
    } else if constexpr (is_a<Field, Inline>) {
      read_value(object, part_of(field));
    } else if constexpr (!std::is_same_v<Field, CaseLog>) {
      if (has_failed || (presence != Presence::always && object.find(name) == nullptr)) return;
      read_value(object[name], field);
      has_failed = is_error_field<Field>;
    }
  });
}

template <class T>
void read_value(const Json& json, T& value) {
  const bool is_null = json.kind() == Json::Kind::null;
  if constexpr (std::is_same_v<T, bool>) {
    value = json.flag();
  } else if constexpr (std::is_same_v<T, double>) {
    value = is_null ? NAN : json.number();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(std::is_signed_v<T> ? json.integer() : static_cast<std::int64_t>(json.count()));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(index_among(value_names(value), json));
  } else if constexpr (std::is_base_of_v<std::string, T>) {
    if (!is_null || std::is_same_v<T, std::string>) value = json.text();
  } else if constexpr (Nullable<T>) {
    if (!is_null) read_value(json, value.emplace());
  } else if constexpr (requires { json_form(value); }) {
    decltype(json_form(value)) form{};
    read_value(json, form);
    value = from_json_form(form);
  } else if constexpr (Keyed<T>) {
    for (const Json& item : json.fields()) {
      value.emplace_back().first = item.key();
      read_value(item, value.back().second);
    }
  } else if constexpr (is_a<T, std::vector>) {
    for (const Json& item : json.items()) read_value(item, value.emplace_back());
  } else if constexpr (std::is_same_v<T, IntervalForm>) {
    expect_index(json, 1, json.items().size());
    for (const std::size_t end : {0, 1}) read_value(json.items()[end], value[end]);
  } else {
    read_fields(json, value);
  }
}

/// Makes the body that the command gives. Returns false if this release has no such command.
template <std::size_t index = 0>
bool choose_body(std::string_view command, Result::Body& body) {
  if constexpr (index == std::variant_size_v<Result::Body>) {
    return false;
  } else {
    if (std::ranges::count(std::variant_alternative_t<index, Result::Body>::commands, command) == 0)
      return choose_body<index + 1>(command, body);
    body.emplace<index>();
    return true;
  }
}

Result blank_result_for(const Json& root) {
  const Json* schema = root.kind() == Json::Kind::object ? root.find("schema") : nullptr;
  if (schema == nullptr || schema->kind() != Json::Kind::text || !schema->text().starts_with(schema_prefix)) {
    fail(ErrorKind::file, R"(this JSON is not a result: expected a "schema" such as "inferometer.run/1")");
  }
  const std::vector<std::string> parts = split(schema->text().substr(schema_prefix.size()), '/');
  Result result{.command = parts[0]};
  // An error has the same fields for every command, also for one of a later release.
  if (parts.size() != 2 || parts[1] != "1" || (root.find("error") == nullptr && !choose_body(parts[0], result.body))) {
    fail(ErrorKind::file, "this release does not know the format \"{:.80}\". Read it with a newer inferometer",
         schema->text());
  }
  if (result.as<RunResult>() != nullptr && root.find("latency") == nullptr && root.find("check") != nullptr)
    result.body = UntimedResult();
  return result;
}

/// The views follow these indices without checking them.
void check_indices(const Json& root, const Result& result) {
  if (const auto* comparison = result.as<CompareResult>()) {
    const std::size_t size = comparison->entries.size();
    expect_index(root["entries"], comparison->best.value_or(0), size);
    for (const CompareEntry& entry : comparison->entries) expect_index(root["entries"], entry.baseline, size);
  }
  if (const auto* profile = result.as<ProfileResult>()) {
    for (const OtherProfile& other : profile->others)
      expect_index(root["others"], other.baseline, profile->others.size() + 1);
  }
}

/// The first pass leaves out the cases, because only the rest of the document tells what they are.
Result parse_in_two_passes(std::string_view text, const std::function<void()>& after_many_cases) {
  std::size_t cases = 0;
  const auto count = [&](const Json& /*each*/) {
    if (++cases % 1024 == 0) after_many_cases();
  };
  const Json root = parse_json(text, {"cases", count});
  Result result = blank_result_for(root);
  result.version = root["version"].text();
  result.started = root["started"].text();
  read_value(root["host"], result.host);
  if (const Json* tags = root.find("tags")) read_value(*tags, result.tags);
  if (const Json* work = root.find("work")) read_value(*work, result.work);
  std::visit([&](auto& body) { read_fields(root, body); }, result.body);
  check_indices(root, result);

  const auto keep = [&](const Json& each) {
    if (auto* run = std::get_if<RunResult>(&result.body)) read_value(each, run->cases.emplace_back());
    if (auto* check = std::get_if<CheckResult>(&result.body)) {
      CaseCheck record;
      read_value(each, record);
      check->cases.add(record);
    }
    count(each);
  };
  if (cases != 0) parse_json(text, {"cases", keep});
  return result;
}

}  // namespace

IntervalForm json_form(const Interval& interval) { return {interval.low, interval.high}; }

Interval from_json_form(const IntervalForm& form) { return {form[0], form[1]}; }

TensorForm json_form(const TensorInfo& tensor) {
  TensorForm form{tensor.name, std::string(to_string(tensor.dtype))};
  if (tensor.rank_known) {
    form.shape.emplace();
    for (const std::int64_t size : tensor.shape)
      form.shape->push_back(size == open_size ? std::nullopt : std::optional(size));
    form.dim_names.emplace(tensor.dim_names.begin(), tensor.dim_names.end()).resize(tensor.shape.size());
  }
  if (const auto& stored = tensor.quantization) {
    form.quantization = {{stored->scales.begin(), stored->scales.end()}, stored->zero_points};
    if (stored->scales.size() > 1) form.quantization->axis = stored->axis;
  }
  return form;
}

TensorInfo from_json_form(const TensorForm& form) {
  const auto dtype = find_dtype(form.dtype);
  if (!dtype) fail(ErrorKind::file, "\"dtype\": this release does not know '{:.80}'", form.dtype);
  TensorInfo tensor{.name = form.name, .dtype = *dtype, .rank_known = form.shape.has_value()};
  if (form.shape) {
    for (const auto& size : *form.shape) tensor.shape.push_back(size.value_or(open_size));
  }
  if (form.dim_names) tensor.dim_names.assign(form.dim_names->begin(), form.dim_names->end());
  tensor.dim_names.resize(tensor.shape.size());
  if (const auto& stored = form.quantization) {
    tensor.quantization = {.zero_points = stored->zero_points, .axis = stored->axis.value_or(0)};
    for (const auto& scale : stored->scales) tensor.quantization->scales.push_back(scale.value_or(NAN));
  }
  return tensor;
}

void write_json(const Result& result, const std::function<void(std::string_view)>& write) {
  Json document(Json::Kind::object);
  document.add("schema", Json(format("{}{}/1", schema_prefix, result.command)));
  document.add("version", Json(result.version));
  document.add("started", Json(result.started));
  document.add("tags", json_of(result.tags));
  document.add("work", json_of(result.work));
  std::visit([&](const auto& body) { add_fields(document, body); }, result.body);
  document.add("host", json_of(result.host));
  std::string text = to_text(document, 2);
  const auto* check = result.as<CheckResult>();
  if (check == nullptr) return write(text + '\n');

  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"cases\": [");
  const char* separator = "\n    ";
  check->cases.for_each([&](const CaseCheck& each) {
    (text += std::exchange(separator, ",\n    ")) += to_text(json_of(each));
    if (text.size() > 1 << 16) write(std::exchange(text, {}));
  });
  write(text + "\n  ]\n}\n");
}

std::string Result::json() const {
  std::string text;
  write_json(*this, [&](std::string_view piece) { text += piece; });
  return text;
}

Json to_json(const Row& row) { return json_of(row); }

Result parse_result(std::string_view text) {
  return parse_in_two_passes(text, [] {});
}

Result read_result(const fs::path& file) {
  const MappedFile mapped(file);
  return with_context(file.string(),
                      [&] { return parse_in_two_passes(as_text(mapped.bytes()), [&] { mapped.release_pages(); }); });
}

}  // namespace inferometer
