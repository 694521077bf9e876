#include "adapters/python/driver_runtime.hpp"

namespace inferometer {

const Runtime& ncnn_runtime() {
  static const DriverRuntime runtime(
      {.name = "ncnn",
       .formats = {"ncnn"},
       .devices = {{"cpu", true}, {"gpu", true}},
       .precisions = {Precision::f32, Precision::f16, Precision::bf16},
       .options = {{"winograd", {"on", "off"}, "Use Winograd's method for 3x3 convolutions", true},
                   {"cpu_fallback", {"auto", "off", "on"}, "With --device gpu, run on the CPU what the GPU cannot"}},
       .library = "ncnn/ncnn.*.so"},
      "inferometer_ncnn", "Ncnn");
  return runtime;
}

}  // namespace inferometer
