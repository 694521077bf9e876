#include <array>

#include "models/format.hpp"

namespace inferometer {

extern const Format tflite_format;
extern const Format circle_format;
extern const Format task_format;
extern const Format ort_format;
extern const Format executorch_format;
extern const Format mindspore_lite_format;
extern const Format megengine_format;
extern const Format tvm_relax_format;
extern const Format tvm_graph_format;
extern const Format openvino_ir_format;
extern const Format mindir_format;
extern const Format onnx_format;
extern const Format python_format;
extern const Format pt2_format;
extern const Format torchscript_format;
extern const Format ncnn_format;
extern const Format mnn_format;
extern const Format gguf_format;

std::span<const Format* const> all_formats() {
  // Formats with no magic number come last.
  static constexpr std::array formats{&tflite_format,    &circle_format,    &pt2_format,        &torchscript_format,
                                      &task_format,      &ort_format,       &executorch_format, &mindspore_lite_format,
                                      &megengine_format, &tvm_relax_format, &tvm_graph_format,  &openvino_ir_format,
                                      &gguf_format,      &ncnn_format,      &python_format,     &mnn_format,
                                      &mindir_format,    &onnx_format};
  return formats;
}

}  // namespace inferometer
