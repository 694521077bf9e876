#include "adapters/python/driver_runtime.hpp"
#include "models/native_code.hpp"

namespace inferometer {
namespace pytorch {
namespace {

/// Each kind of file has a driver in a module of its own. An exported program needs far more of PyTorch than the
/// others, and importing that must count as loading the library, not the model.
class PyTorch final : public DriverRuntime {
 public:
  explicit PyTorch(const RuntimeSpec& spec)
      : DriverRuntime(spec, "inferometer_torch_script", "TorchScript"),
        exported_(spec, "inferometer_torch_exported", "Exported"),
        compiled_(spec, "inferometer_torch_compiled", "Compiled") {}

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    if (request.model.format == "torchscript") return DriverRuntime::open(request, log);
    return (is_native_code(request.model) ? compiled_ : exported_).open(request, log);
  }

 private:
  DriverRuntime exported_;
  DriverRuntime compiled_;
};

}  // namespace
}  // namespace pytorch

const Runtime& pytorch_runtime() {
  static const pytorch::PyTorch runtime({.name = "pytorch",
                                         .formats = {"pt2", "torchscript"},
                                         .devices = {{"cpu", true}, {"cuda", true}},
                                         .precisions = {Precision::f32},
                                         .library = "torch/__init__.py",
                                         .pools_threads = true});
  return runtime;
}

}  // namespace inferometer
