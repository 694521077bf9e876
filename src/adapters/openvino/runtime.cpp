#include <algorithm>

#include "adapters/openvino/api.hpp"
#include "adapters/openvino/session.hpp"
#include "core/errors.hpp"
#include "models/tflite/graph.hpp"

namespace inferometer {
namespace {

void check_tflite(const fs::path& path, const std::string& entry) {
  const tflite::File file = tflite::read_file(MappedFile(path).bytes());
  with_context(path.string(), [&] { tflite::refuse_variable_tensors(file, "OpenVINO"); });
  if (path.extension() != ".tflite") {
    fail(ErrorKind::file, "{}: OpenVINO reads a TFLite file only if its name ends in .tflite. Rename it, or link to it",
         path.string());
  }
  if (file.signatures[file.signature_index(entry)].graph != 0) {
    fail(ErrorKind::unavailable,
         "OpenVINO runs only a TFLite file's first graph, and the signature '{}' is another. "
         "Use --runtime litert",
         entry);
  }
}

class OpenVino final : public Runtime {
 public:
  const RuntimeSpec& spec() const override {
    static const RuntimeSpec spec{
        .name = "openvino",
        .formats = {"openvino-ir", "onnx", "tflite"},
        .devices = {{"cpu", true}, {"gpu", false}, {"npu", false}},
        .precisions = {Precision::f32, Precision::f16, Precision::bf16},
        .options = {{"reshape",
                     {"auto", "off", "on"},
                     "Compile for the inputs' exact shapes; auto does unless they change or the model keeps state",
                     true},
                    {"dynamic_quantization",
                     {"off", "on"},
                     "Let the CPU or GPU quantise activations and attention caches to 8 bits while it runs",
                     true},
                    {"flush_denormals", {"off", "on"}, "Treat denormal numbers as zero on the CPU"}},
        .uses_cache = true,
        .library = "openvino/libs/libopenvino_c.so*",
        .pools_threads = true};
    return spec;
  }

  void check_model(const Model& model, const Entry& entry) const override {
    if (model.format == "tflite") check_tflite(model.file(), entry.name);
    if (entry.sizes.stacks.empty()) return;
    fail(ErrorKind::unavailable,
         "input '{}' is a sequence or an optional, which OpenVINO does not take. Use --runtime onnxruntime",
         entry.sizes.stacks.begin()->first);
  }

  LibraryFacts probe(const fs::path& library) const override {
    const ov::Api api(library);
    const std::vector<std::string> devices = api.devices(*api.make_core());
    LibraryFacts facts{.version = api.version()};
    for (const DeviceSpec& kind : spec().devices) {
      const auto of_kind = [&](const std::string& device) { return lower_case(device).starts_with(kind.name); };
      if (std::ranges::any_of(devices, of_kind)) facts.devices.push_back(kind.name);
    }
    return facts;
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    return ov::open_session(request, log);
  }
};

}  // namespace

const Runtime& openvino_runtime() {
  static const OpenVino runtime;
  return runtime;
}

}  // namespace inferometer
