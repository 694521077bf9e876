#include "adapters/tflite/layout.hpp"

#include <algorithm>

#include "models/task_bundle.hpp"

namespace inferometer::classic_interpreter {
namespace {

Json whole(std::size_t number) { return Json(static_cast<std::int64_t>(number)); }

template <class Numbers>
Json whole_list(const Numbers& numbers) {
  Json list(Json::Kind::list);
  for (const auto number : numbers) list.add(whole(number));
  return list;
}

/// For each output of a detector that has rows: that tensor, the tensor of the count, and the rows of one detection.
Json describe_detections(const tflite::Graph& graph) {
  Json list(Json::Kind::list);
  for (const tflite::Operator& op : graph.operators) {
    if (op.rows_per_detection == 0 || op.outputs.size() != 4) continue;
    const std::int64_t count = op.outputs.back();
    if (std::ranges::count(graph.outputs, count) == 0) continue;
    for (const std::int64_t rows : std::span(op.outputs).first(3))
      list.add(whole_list(std::array<std::int64_t, 3>{rows, count, op.rows_per_detection}));
  }
  return list;
}

}  // namespace

Located locate(const Model& model, const Entry& entry) {
  const MappedFile mapped(model.file());
  const BundledEntry chosen = model.format == "task" ? find_bundled_entry(mapped.bytes(), entry.name)
                                                     : BundledEntry{mapped.bytes(), entry.name};
  Located located{.file = tflite::read_file(chosen.model),
                  .start = static_cast<std::size_t>(chosen.model.data() - mapped.bytes().data()),
                  .size = chosen.model.size()};
  located.graph = located.file.signatures[located.file.signature_index(chosen.signature)].graph;
  return located;
}

Json describe_layout(const Located& located) {
  const tflite::Graph& graph = located.file.graphs[located.graph];
  Json fields(Json::Kind::object);
  fields.add("start", whole(located.start));
  fields.add("size", whole(located.size));
  fields.add("graph", whole(located.graph));
  fields.add("operator_count", whole(graph.operators.size()));
  fields.add("inputs", whole_list(graph.inputs));
  fields.add("outputs", whole_list(graph.outputs));
  fields.add("initialisers", whole_list(tflite::state_initialisers(located.file, located.graph)));
  fields.add("detections", describe_detections(graph));
  Json& variables = fields.add("variables", Json(Json::Kind::list));
  for (const tflite::TensorPlace& place : tflite::variable_tensors(located.file, located.graph))
    variables.add(whole_list(std::array{place.tensor, place.graph}));
  Json& custom = fields.add("custom_operators", Json(Json::Kind::list));
  for (const std::string& name : located.file.custom_operators()) custom.add(Json(name));
  return fields;
}

}  // namespace inferometer::classic_interpreter
