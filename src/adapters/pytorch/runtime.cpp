#include "adapters/python/driver_runtime.hpp"

namespace inferometer {

const Runtime& pytorch_runtime() {
  static const DriverRuntime runtime({.name = "pytorch",
                                      .formats = {"pt2", "torchscript"},
                                      .devices = {{"cpu", true}, {"cuda", false}},
                                      .precisions = {Precision::f32},
                                      .library = "torch/__init__.py",
                                      .pools_threads = true},
                                     "inferometer_pytorch", "PyTorch");
  return runtime;
}

}  // namespace inferometer
