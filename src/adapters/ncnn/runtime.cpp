#include "adapters/python/driver_runtime.hpp"

namespace inferometer {

const Runtime& ncnn_runtime() {
  static const DriverRuntime runtime({.name = "ncnn",
                                      .formats = {"ncnn"},
                                      .devices = {{"cpu", true}},
                                      .precisions = {Precision::f32},
                                      .library = "ncnn/ncnn.*.so"},
                                     "inferometer_ncnn", "Ncnn");
  return runtime;
}

}  // namespace inferometer
