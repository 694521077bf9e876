#include "adapters/python/driver_runtime.hpp"

namespace inferometer {

const Runtime& tflite_runtime() {
  static const DriverRuntime runtime({.name = "tflite",
                                      .formats = {"tflite"},
                                      .devices = {{"cpu", true}},
                                      .precisions = {Precision::f32},
                                      .library = "ai_edge_litert/interpreter.py",
                                      .stands_in_for = "litert"},
                                     "inferometer_tflite", "TfLite");
  return runtime;
}

}  // namespace inferometer
