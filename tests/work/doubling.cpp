// A library of one custom operator for ONNX Runtime: test.Double, which doubles four floats.

#include <cstdint>

#include <onnxruntime/core/session/onnxruntime_c_api.h>

namespace {

constexpr std::uint32_t api_version = 16;
const OrtApi* api = nullptr;

OrtStatus* compute(void* /*kernel*/, OrtKernelContext* context) {
  constexpr std::int64_t size = 4;
  const OrtValue* input = nullptr;
  OrtValue* output = nullptr;
  void* x = nullptr;
  void* y = nullptr;
  if (OrtStatus* failure = api->KernelContext_GetInput(context, 0, &input)) return failure;
  if (OrtStatus* failure = api->KernelContext_GetOutput(context, 0, &size, 1, &output)) return failure;
  if (OrtStatus* failure = api->GetTensorMutableData(const_cast<OrtValue*>(input), &x)) return failure;
  if (OrtStatus* failure = api->GetTensorMutableData(output, &y)) return failure;
  for (std::int64_t i = 0; i < size; ++i) static_cast<float*>(y)[i] = 2 * static_cast<float*>(x)[i];
  return nullptr;
}

OrtCustomOp doubling() {
  using Op = const OrtCustomOp*;
  OrtCustomOp op{};
  op.version = api_version;
  op.GetName = [](Op) { return "Double"; };
  op.GetExecutionProviderType = [](Op) -> const char* { return nullptr; };
  op.GetInputTypeCount = op.GetOutputTypeCount = [](Op) -> std::size_t { return 1; };
  op.GetInputType = op.GetOutputType = [](Op, std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; };
  op.GetInputCharacteristic = op.GetOutputCharacteristic = [](Op, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
  op.GetInputMemoryType = [](Op, std::size_t) { return OrtMemTypeDefault; };
  op.CreateKernelV2 = [](Op, const OrtApi*, const OrtKernelInfo*, void** kernel) -> OrtStatus* {
    *kernel = nullptr;
    return nullptr;
  };
  op.KernelComputeV2 = compute;
  op.KernelDestroy = [](void*) {};
  return op;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): ONNX Runtime looks for this name.
extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
  static const OrtCustomOp op = doubling();
  static OrtCustomOpDomain* domain = nullptr;  // it must outlive the session
  api = base->GetApi(api_version);
  if (OrtStatus* failure = api->CreateCustomOpDomain("test", &domain)) return failure;
  if (OrtStatus* failure = api->CustomOpDomain_Add(domain, &op)) return failure;
  return api->AddCustomOpDomain(options, domain);
}
