#include "adapters/python/driver_runtime.hpp"

namespace inferometer {

const Runtime& mnn_runtime() {
  static const DriverRuntime runtime({.name = "mnn",
                                      .formats = {"mnn"},
                                      .devices = {{"cpu", true}},
                                      .precisions = {Precision::f32},
                                      .library = "_mnncengine.*.so"},
                                     "inferometer_mnn", "Mnn");
  return runtime;
}

}  // namespace inferometer
