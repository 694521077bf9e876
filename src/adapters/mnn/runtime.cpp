#include "adapters/python/driver_runtime.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace {

class MnnRuntime final : public DriverRuntime {
 public:
  MnnRuntime()
      : DriverRuntime({.name = "mnn",
                       .formats = {"mnn"},
                       .devices = {{"cpu", true}},
                       .precisions = {Precision::f32, Precision::f16},
                       .options = {{"winograd",
                                    {"off", "small", "large"},
                                    "Use Winograd convolutions with these tiles, which loses accuracy",
                                    true}},
                       .library = "_mnncengine.*.so",
                       .pools_threads = true},
                      "inferometer_mnn", "Mnn") {}

  void check_model(const Model& model, const Entry& entry) const override {
    if (!model.untraced_choice.empty()) {
      fail(ErrorKind::file,
           "the model has subgraphs, for a branch or a loop, which MNN's sessions do not run. Call MNN's Module API "
           "from a Python function, and name that as FILE.py:NAME");
    }
    for (const TensorInfo& input : entry.inputs) {
      if (input.dtype == DType::float32 || input.dtype == DType::int32 || input.dtype == DType::uint8) continue;
      fail(ErrorKind::file, "input '{}': MNN's Python module takes float32, int32 or uint8; found {}", input.name,
           to_string(input.dtype));
    }
  }
};

}  // namespace

const Runtime& mnn_runtime() {
  static const MnnRuntime runtime;
  return runtime;
}

}  // namespace inferometer
