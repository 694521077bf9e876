// Loads the cases that the JSON on stdin describes, for inputs of any type and quantisation, with no model or runtime.
// It saves what it loaded, and prints the rest as JSON. tests/data/probing.py drives it.

#include <iostream>

#include <nlohmann/json.hpp>

#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "data/cases.hpp"
#include "data/fit.hpp"
#include "data/save.hpp"

using namespace inferometer;
using Json = nlohmann::json;

namespace {

std::vector<TensorInfo> read_infos(const Json& list) {
  std::vector<TensorInfo> infos;
  for (const Json& item : list) {
    TensorInfo info{.name = item["name"], .dtype = *find_dtype(item["dtype"].get<std::string>())};
    for (const Json& size : item["shape"]) {
      info.shape.push_back(size.is_number() ? size.get<std::int64_t>() : open_size);
      info.dim_names.push_back(size.is_string() ? size.get<std::string>() : "");
    }
    if (item.contains("scales")) info.quantization = Quantization{item["scales"], item["zeros"], item.value("axis", 0)};
    infos.push_back(info);
  }
  return infos;
}

DataSettings read_settings(const Json& request) {
  DataSettings settings;
  const auto take = [&](const char* key, auto& value) {
    if (request.contains(key)) request[key].get_to(value);
  };
  take("input", settings.inputs);
  take("cases", settings.cases);
  take("shape", settings.shapes);
  take("range", settings.ranges);
  take("expect", settings.expect);
  take("dim", settings.dims);
  take("seed", settings.seed);
  take("layout", settings.layout);
  take("mean", settings.mean);
  take("std", settings.std);
  take("labels", settings.labels);
  take("channel_order", settings.channel_order);
  if (request.contains("resize")) settings.resize = request["resize"];
  if (request.contains("label_offset")) settings.label_offset = request["label_offset"];
  return settings;
}

Json load_all(const Json& request) {
  DataTarget target{read_infos(request["inputs"]), read_infos(request["outputs"])};
  target.model = request.value("model", "");
  const Json hints = request.value("hints", Json::object());
  for (const auto& hint : hints.items())
    target.hints[hint.key()] = {hint.value()[0], hint.value()[1], "indexes a table"};
  const auto others = read_infos(request.value("refit", Json::array()));

  Cases cases(read_settings(request), target);
  TensorSaver inputs(request["save_inputs"]);
  TensorSaver expected(request["save_expected"]);
  Json result{{"is_collection", cases.is_collection()}, {"has_expected", cases.has_expected()}, {"size", cases.size()}};
  for (std::size_t step = 0; step < cases.size(); ++step) {
    Case loaded = cases.load(request.value("backwards", false) ? cases.size() - 1 - step : step);
    if (request.value("discard", false)) continue;
    std::vector<Notice> unused;
    for (std::size_t i = 0; i < others.size(); ++i)
      loaded.inputs[i] = refit(loaded.inputs[i], target.inputs[i], others[i], unused);
    for (const FedInput& input : loaded.inputs) {
      inputs.add(loaded.name, input.name, input.tensor);
      result["sources"][input.name] = input.source;
    }
    for (const NamedTensor& output : loaded.expected) expected.add(loaded.name, output.name, output.tensor);
    result["names"].push_back(loaded.name);
    if (loaded.label) result["labels"].push_back(*loaded.label);
  }
  inputs.commit();
  expected.commit();
  result["notices"] = Json::array();
  for (const Notice& notice : cases.notices()) result["notices"].push_back(notice.code);
  return result;
}

}  // namespace

int main() try {
  Json result;
  try {
    result = load_all(Json::parse(std::cin));
  } catch (const Error& error) {
    result = {{"error", error.what()}, {"kind", to_string(error.kind())}};
  }
  const std::string status = read_text_or_empty("/proc/self/status");
  result["peak_bytes"] = std::stoll(status.substr(status.find("VmHWM:") + 6)) * 1024;
  std::cout << result.dump(-1, ' ', false, Json::error_handler_t::replace);
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
