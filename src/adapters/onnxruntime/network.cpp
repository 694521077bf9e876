#include "adapters/onnxruntime/network.hpp"

#include <algorithm>
#include <set>

#include "adapters/onnxruntime/trace.hpp"
#include "adapters/onnxruntime/values.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/shape.hpp"
#include "core/tensor_names.hpp"
#include "models/onnx_graph.hpp"
#include "runtime/denormals.hpp"

namespace inferometer::ort {
namespace {

GraphOptimizationLevel optimization_level(const Request& request) {
  const std::string& level = request.option("optimization");
  if (level == "all") return ORT_ENABLE_ALL;
  if (request.model.format == "ort") {
    fail(ErrorKind::unavailable,
         "option optimization: an .ort file was optimised when it was made. Use the .onnx file to try '{}'", level);
  }
  return level == "extended" ? ORT_ENABLE_EXTENDED : level == "basic" ? ORT_ENABLE_BASIC : ORT_DISABLE_ALL;
}

std::string take_name(const Api& api, char* name) {
  std::string text = name;
  api.check(api->AllocatorFree(api.allocator(), name));
  return text;
}

/// Null unless the type is a plain tensor.
const OrtTensorTypeAndShapeInfo* as_tensor(const Api& api, const OrtTypeInfo* type) {
  if (api.get<ONNXType>(api->GetOnnxTypeFromTypeInfo, type) != ONNX_TYPE_TENSOR) return nullptr;
  return api.get<const OrtTensorTypeAndShapeInfo*>(api->CastTypeInfoToTensorInfo, type);
}

/// For an output whose shape the file leaves out. The library cannot tell a scalar from an unknown rank.
void take_inferred_shape(const Api& api, const OrtTensorTypeAndShapeInfo* tensor, TensorInfo& info) {
  info.shape = shape_of(api, tensor);
  info.rank_known = !info.shape.empty();
  std::vector<const char*> names(info.shape.size());
  api.check(api->GetSymbolicDimensions(tensor, names.data(), names.size()));
  info.dim_names.assign(names.begin(), names.end());
  if (std::ranges::all_of(info.dim_names, &std::string::empty)) info.dim_names.clear();
}

std::vector<TensorInfo> infos_of(const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos(ports.size());
  std::ranges::transform(ports, infos.begin(), &Port::info);
  return infos;
}

}  // namespace

Owned<OrtSessionOptions> session_options(const Api& api, const Request& request) {
  auto options = api.make(api->ReleaseSessionOptions, api->CreateSessionOptions);
  // With an explicit count, the pool leaves its threads' affinity alone.
  api.check(api->SetIntraOpNumThreads(options.get(), request.threads));
  api.check(api->SetSessionGraphOptimizationLevel(options.get(), optimization_level(request)));
  const auto set = [&](const char* key, const char* value) {
    api.check(api->AddSessionConfigEntry(options.get(), key, value));
  };
  // Left alone, the library goes by the file's extension.
  set("session.load_model_format", request.model.format == "ort" ? "ORT" : "ONNX");
  set("session.intra_op.allow_spinning", request.option("spinning") == "off" ? "0" : "1");
  set("session.force_spinning_stop", request.option("spinning") == "within_runs" ? "1" : "0");
  set("session.set_denormal_as_zero", request.is_on("flush_denormals") ? "1" : "0");
  if (request.model.has_file("operators")) {
    // The loader would search its own folders for a bare name.
    const fs::path library = fs::absolute(request.model.file("operators"));
    with_context("--part operators",
                 [&] { api.check(api->RegisterCustomOpsLibrary_V2(options.get(), library.c_str())); });
  }
  return options;
}

Network::Network(const Api& api, const Request& request, LoadLog& log,
                 const std::function<Owned<OrtSessionOptions>()>& make_options)
    : api_(api), flush_denormals_(request.is_on("flush_denormals")) {
  if (flush_denormals_ && !DenormalScope::is_x86) {
    fail(ErrorKind::unavailable, "option flush_denormals: ONNX Runtime can flush denormals only on x86-64");
  }
  const auto options = log.time("library", [&] {
    environment_ = api.environment();
    return make_options();
  });
  if (request.instruments.profile) {
    api.check(api->EnableProfiling(options.get(), (trace_.emplace().folder() / "profile").c_str()));
  }
  // One call reads, optimises and plans.
  log.time("compile", [&] {
    const DenormalScope scope(flush_denormals_);
    session_ = api.make(api->ReleaseSession, api->CreateSession, environment_.get(), request.model.file().c_str(),
                        options.get());
  });
  if (trace_) trace_->hold("profile*");
  const Entry& entry = *request.model.entry(request.entry);
  describe_inputs(entry);
  describe_outputs(entry);
}

std::string Network::input_name(std::size_t position) const {
  return take_name(api_, api_.get<char*>(api_->SessionGetInputName, session_.get(), position, api_.allocator()));
}

std::string Network::output_name(std::size_t position) const {
  return take_name(api_, api_.get<char*>(api_->SessionGetOutputName, session_.get(), position, api_.allocator()));
}

void Network::describe_inputs(const Entry& entry) {
  std::map<std::string, Owned<OrtTypeInfo>> types;
  const auto count = api_.get<std::size_t>(api_->SessionGetInputCount, session_.get());
  for (std::size_t i = 0; i < count; ++i) {
    types.emplace(input_name(i), api_.make(api_->ReleaseTypeInfo, api_->SessionGetInputTypeInfo, session_.get(), i));
  }
  // Those after the graph's own tell how the values of its sequences are arranged.
  const std::size_t own = entry.inputs.size() - entry.sizes.stacks.size();
  for (const TensorInfo& input : entry.inputs) {
    Port& port = inputs_.emplace_back(Port{input, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING});
    if (inputs_.size() > own) continue;
    if (!types.contains(input.name)) fail(ErrorKind::runtime, "ONNX Runtime does not take the input '{}'", input.name);
    const OrtTypeInfo* type = types.at(input.name).get();
    if (const auto* tensor = as_tensor(api_, type)) {
      port.type = api_.get<ONNXTensorElementDataType>(api_->GetTensorElementType, tensor);
    } else {
      const std::size_t structure = require_tensor(entry.inputs, structure_name(input.name, false), "input");
      container_inputs_.push_back({inputs_.size() - 1, structure, Container(api_, type)});
    }
  }
}

void Network::describe_outputs(const Entry& entry) {
  std::vector<std::pair<std::string, Container>> containers;
  std::set<std::string> seen;
  const auto count = api_.get<std::size_t>(api_->SessionGetOutputCount, session_.get());
  for (std::size_t i = 0; i < count; ++i) {
    const auto name = output_name(i);
    if (!seen.insert(name).second) continue;
    const auto type = api_.make(api_->ReleaseTypeInfo, api_->SessionGetOutputTypeInfo, session_.get(), i);
    const auto* tensor = as_tensor(api_, type.get());
    if (tensor == nullptr) {
      containers.emplace_back(name,
                              with_context(format("output '{}'", name), [&] { return Container(api_, type.get()); }));
      continue;
    }
    Port output{{.name = name, .rank_known = false},
                api_.get<ONNXTensorElementDataType>(api_->GetTensorElementType, tensor)};
    if (const auto declared = std::ranges::find(entry.outputs, name, &TensorInfo::name);
        declared != entry.outputs.end()) {
      output.info = *declared;
    } else if (output.type != 0 && output.type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1) {
      output.info.dtype = *dtype_from_onnx(output.type);
    } else {
      fail(ErrorKind::file, "output '{}' has no element type. Declare it in the model", name);
    }
    if (!output.info.rank_known) take_inferred_shape(api_, tensor, output.info);
    outputs_.push_back(std::move(output));
    fetched_.push_back(name);
  }
  for (const auto& [name, container] : containers) {
    fetched_.push_back(name);
    containers_.push_back(container);
  }
}

void Network::read_container(std::size_t index, std::span<OrtValue* const> results, Tensor& tensor) const {
  const std::size_t position = (index - outputs_.size()) / 2;
  const OrtValue* value = results[outputs_.size() + position];
  const Container& container = containers_[position];
  tensor = (index - outputs_.size()) % 2 == 0 ? container.read_values(value) : container.read_structure(value);
}

std::vector<TensorInfo> Network::inputs() const { return infos_of(inputs_); }

std::vector<TensorInfo> Network::outputs() const {
  std::vector<TensorInfo> infos = infos_of(outputs_);
  for (std::size_t i = 0; i < containers_.size(); ++i) {
    const std::string& name = fetched_[outputs_.size() + i];
    infos.push_back({.name = name, .dtype = containers_[i].dtype(), .rank_known = false});
    infos.push_back(describe_structure(name, containers_[i].holds_maps()));
  }
  return infos;
}

std::vector<ProfiledRun> Network::end_profile() {
  take_name(api_, api_.get<char*>(api_->SessionEndProfiling, session_.get(), api_.allocator()));
  return read_trace(as_text(trace_.value().read().bytes()));
}

void Network::check_shapes(std::span<const Shape> shapes) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const TensorInfo& input = inputs_[i].info;
    if (!fits(input, shapes[i])) {
      fail(ErrorKind::usage,
           "input '{}': expected {}, found {}. ONNX Runtime cannot change a size that the model fixes; export the "
           "model with that axis open",
           input.name, describe(input), describe(input.dtype, shapes[i]));
    }
  }
}

}  // namespace inferometer::ort
