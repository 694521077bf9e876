#include "adapters/list.hpp"

#include "core/text.hpp"
#include "runtime/plugin.hpp"

namespace inferometer {

const Runtime& onnxruntime_runtime();
const Runtime& litert_runtime();
const Runtime& openvino_runtime();
const Runtime& tvm_graph_runtime();
const Runtime& tvm_relax_runtime();
const Runtime& mindspore_lite_runtime();
const Runtime& megengine_runtime();
const Runtime& onert_runtime();
const Runtime& executorch_runtime();
const Runtime& llama_cpp_runtime();
const Runtime& pytorch_runtime();
const Runtime& tflite_runtime();
const Runtime& ncnn_runtime();
const Runtime& mnn_runtime();
const Runtime& python_runtime();

std::span<const Runtime* const> all_runtimes() {
  static const std::vector<const Runtime*> runtimes = [] {
    std::vector<const Runtime*> list{
        &onnxruntime_runtime(), &litert_runtime(),    &openvino_runtime(),
        &tvm_graph_runtime(),   &tvm_relax_runtime(), &mindspore_lite_runtime(),
        &megengine_runtime(),   &onert_runtime(),     &executorch_runtime(),
        &llama_cpp_runtime(),   &pytorch_runtime(),   &tflite_runtime(),
        &ncnn_runtime(),        &mnn_runtime(),       &python_runtime(),
    };
    for (const std::string& path : split(variable("INFEROMETER_PLUGINS"), ':')) {
      if (!path.empty()) list.push_back(&load_plugin(path, "Rebuild it, or take it out of INFEROMETER_PLUGINS"));
    }
    return list;
  }();
  return runtimes;
}

}  // namespace inferometer
