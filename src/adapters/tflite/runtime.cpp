#include <algorithm>

#include "adapters/litert/limits.hpp"
#include "adapters/python/driver_runtime.hpp"
#include "adapters/tflite/layout.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"

namespace inferometer {
namespace classic_interpreter {
namespace {

RuntimeSpec declaration() {
  return {.name = "tflite",
          .formats = {"tflite", "task"},
          .devices = {{"cpu", true}},
          .precisions = {Precision::f32},
          .options = {{"xnnpack", {"on", "off"}, "Run the operators that XNNPACK supports with it", true},
                      {.name = "delegate",
                       .values = {"none"},
                       .help = "An external delegate's library, such as an NPU's",
                       .takes_path = true,
                       .is_installed = true},
                      {.name = "delegate_options",
                       .values = {"none"},
                       .help = "The delegate's own options, as KEY:VALUE;KEY:VALUE",
                       .takes_text = true},
                      {"cpu_fallback", {"off", "on"}, "With a delegate, run on the CPU what it does not take"},
                      {"delegate_clustering", {"on", "off"}, "Reorder operators so that a delegate gets fewer parts"}},
          .library = "ai_edge_litert/interpreter.py",
          .stands_in_for = "litert"};
}

void check_types(const std::vector<TensorInfo>& tensors, std::string_view role) {
  for (const TensorInfo& tensor : tensors) {
    constexpr std::array lacking{DType::int2,        DType::int4,          DType::uint4,
                                 DType::float8_e5m2, DType::float8_e4m3fn, DType::bfloat16};
    if (std::ranges::count(lacking, tensor.dtype) == 0) continue;
    fail(ErrorKind::file, "{} '{}' is {}, and tflite takes only the types that NumPy has", role, tensor.name,
         to_string(tensor.dtype));
  }
}

class TfLite final : public DriverRuntime {
 public:
  TfLite() : DriverRuntime(declaration(), "inferometer_tflite", "TfLite") {}

  // NumPy only carries the tensors, so its BLAS needs no threads beside the interpreter's.
  Environment environment(const Request& request) const override {
    Environment variables = DriverRuntime::environment(request);
    variables["OPENBLAS_NUM_THREADS"] = "1";
    return variables;
  }

  void check_model(const Model& model, const Entry& entry) const override {
    const Located located = locate(model, entry);
    with_context(model.file().string(), [&] {
      litert::check_package_limits(located.file);
      if (!located.file.external_weights.empty())
        fail(ErrorKind::file, "its weights lie in other files, which tflite does not read");
      check_types(entry.inputs, "input");
      check_types(entry.outputs, "output");
    });
  }

  std::unique_ptr<RuntimeSession> open(const Request& request, LoadLog& log) const override {
    if (request.instruments.profile) {
      fail(ErrorKind::unavailable,
           "tflite cannot time operators: its interpreter has no profiler in Python. `inferometer run` times the whole "
           "model, and `inferometer inspect` lists any other runtimes that can load it");
    }
    // The driver's session reads the request only while it opens.
    Request with_layout = request;
    with_layout.options["layout"] =
        to_text(describe_layout(locate(request.model, *request.model.entry(request.entry))));
    return DriverRuntime::open(with_layout, log);
  }
};

}  // namespace
}  // namespace classic_interpreter

const Runtime& tflite_runtime() {
  static const classic_interpreter::TfLite runtime;
  return runtime;
}

}  // namespace inferometer
