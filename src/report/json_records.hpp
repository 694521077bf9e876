#pragma once

#include <nlohmann/json.hpp>

#include "core/results.hpp"

// The JSON form of the records that several results share.

namespace inferometer {

struct CapacityResult;
struct ProfileResult;
struct SuiteResult;

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Interval& interval);
void to_json(Json& json, const Notice& notice);
void to_json(Json& json, const Failure& failure);
void to_json(Json& json, const Host& host);
void to_json(Json& json, const SubjectRecord& subject);
void to_json(Json& json, const TensorInfo& tensor);
void to_json(Json& json, const TensorRecord& tensor);
void to_json(Json& json, const Latency& latency);
void to_json(Json& json, const LoadRecord& load);
void to_json(Json& json, const Memory& memory);
void to_json(Json& json, const Traffic& traffic);
void to_json(Json& json, const Score& score);
void to_json(Json& json, const OutputCheck& output);
void to_json(Json& json, const CaseCheck& check);
void to_json(Json& json, const RequirementCheck& check);
void to_json(Json& json, const CheckSummary& summary);

/// A result's own fields, without those that every document has.
Json json_fields(const RunResult& result);
Json json_fields(const CompareResult& result);
Json json_fields(const ProfileResult& result);
Json json_fields(const CapacityResult& result);
Json json_fields(const SuiteResult& result);

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Value>
Json as_object(const std::vector<std::pair<std::string, Value>>& items) {
  Json object = Json::object();
  for (const auto& [name, value] : items) object[name] = value;
  return object;
}

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace inferometer
