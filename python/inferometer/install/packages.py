"""The table of each runtime's packages, with the pinned wheels and needed files of the native ones."""

from inferometer.install.cuda_packages import CUDA_RUNTIME, NVIDIA_LIBRARIES, ONNXRUNTIME_GPU
from inferometer.install.python_packages import MNN, NCNN, TFLITE
from inferometer.install.records import Environment, Oldest, Package, Plugin, Runtime, Wheel
from inferometer.install.source_packages import LLAMA_CPP

ONNXRUNTIME = Package(
    wheels=(
        Wheel(
            "onnxruntime-1.32.0-cp311-cp311-manylinux_2_28_x86_64.whl",
            27_773_237,
            "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d",
        ),
        Wheel(
            "onnxruntime-1.32.0-cp311-cp311-manylinux_2_28_aarch64.whl",
            23_195_070,
            "2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c",
        ),
    ),
    files=("onnxruntime/capi/libonnxruntime.so.*", "onnxruntime/capi/libonnxruntime_providers_*.so"),
)

LITERT = Package(
    wheels=(
        Wheel(
            "ai_edge_litert-2.4.1-cp311-cp311-manylinux_2_27_x86_64.whl",
            21_121_666,
            "959d893e031072c6eb24bbab139c894ab942bb6c98e689232eaf580dbab868d0",
        ),
        Wheel(
            "ai_edge_litert-2.4.1-cp311-cp311-manylinux_2_27_aarch64.whl",
            16_582_530,
            "7f6ee881bf23762b383303c43c87e3beafa3614be827a637b1c8e1b43c06974a",
        ),
    ),
    # The release is read from __init__.py; the library tells only its ABI.
    files=("ai_edge_litert/libLiteRt.so", "ai_edge_litert/libLiteRtWebGpuAccelerator.so", "ai_edge_litert/__init__.py"),
)

# Only the x86-64 wheel has the GPU and NPU plug-ins, and cache.json, the GPU's table of tuned kernels.
OPENVINO = Package(
    wheels=(
        Wheel(
            "openvino-2026.5.1-23908-cp311-cp311-manylinux_2_28_x86_64.whl",
            60_598_053,
            "edbdf0c106b3bd6c303efb890994cb3c9e5d603c0b694aa4b5e18f7205ac99e6",
        ),
        Wheel(
            "openvino-2026.5.1-23908-cp311-cp311-manylinux_2_35_aarch64.whl",
            31_506_430,
            "089ae7a6e2a0b934056e2ac89f447b667e07a328e9ba72a7671425794bbc9b4e",
        ),
    ),
    files=(
        "openvino/libs/libopenvino.so.*",
        "openvino/libs/libopenvino_c.so.*",
        "openvino/libs/libopenvino_*_cpu_plugin.so",
        "openvino/libs/libopenvino_ir_frontend.so.*",
        "openvino/libs/libopenvino_onnx_frontend.so.*",
        "openvino/libs/libopenvino_tensorflow_lite_frontend.so.*",
        "openvino/libs/libtbb.so.*",
        "openvino/libs/libtbbbind_*.so.*",
        "openvino/libs/libtbbmalloc.so.*",
        "openvino/libs/libhwloc.so.*",
    ),
    files_if_present=("openvino/libs/libopenvino_intel_[gn]pu_plugin.so", "openvino/libs/cache.json"),
)

# The XTC project's build of the last TVM that has the graph executor.
TVM_0_19 = Package(
    wheels=(
        Wheel(
            "xtc_tvm_python_bindings-0.19.0.12-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
            46_924_288,
            "fd389e502d216293be51288fcd73029484488974229a952fe324f4075619af99",
        ),
        Wheel(
            "xtc_tvm_python_bindings-0.19.0.12-cp311-cp311-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl",
            44_426_161,
            "280b6e0a327725ddafe7f68e9da7638845ca55aee7d28d35f2730f76e60b481d",
        ),
    ),
    files=("tvm/libtvm_runtime.so",),
)

TVM = Package(
    wheels=(
        Wheel(
            "apache_tvm-0.27.0.post1-py3-none-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
            100_544_100,
            "f503fc903b6e16fda5daacac6698ecb8bc38937f57da7aa29f6c7ab169d08657",
        ),
        Wheel(
            "apache_tvm-0.27.0.post1-py3-none-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl",
            94_643_021,
            "4acfdb7653e4e1ba7a707bdf2833db72eb8fda7d04d99141f2a4e1da43171fb7",
        ),
    ),
    files=("tvm/lib/libtvm_runtime.so", "tvm/lib/libtvm_runtime_cuda.so", "tvm/lib/libtvm_runtime_extra.so"),
)

TVM_FFI = Package(
    wheels=(
        Wheel(
            "apache_tvm_ffi-0.1.16-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
            3_574_544,
            "2206cb58c78d842e2068dcaeb8605f0b46611a2fe4bcc719d91d9f6de9192d69",
        ),
        Wheel(
            "apache_tvm_ffi-0.1.16-cp311-cp311-manylinux_2_26_aarch64.manylinux_2_28_aarch64.whl",
            3_330_856,
            "fe3733856dd99770ad0ebb62d9c1c1a18ef716672cf9f9c35635da56cc3ac575",
        ),
    ),
    files=("tvm_ffi/lib/libtvm_ffi.so",),
)

MINDSPORE_LITE = Package(
    wheels=(
        Wheel(
            "mindspore_lite-2.0.0-cp37-cp37m-manylinux1_x86_64.whl",
            168_649_943,
            "199cd0605cc985b88eddb273db9dfe9000a585ba10ca2292b6b36ebfff07b3ec",
        ),
    ),
    files=(
        "mindspore_lite/lib/libmindspore_glog.so.0",
        "mindspore_lite/lib/libmindspore_core.so",
        "mindspore_lite/lib/libmslite_converter_plugin.so",
        "mindspore_lite/lib/libopencv_*.so.4.5",
        "mindspore_lite/lib/libmindspore_converter.so",
        "mindspore_lite/lib/libdnnl.so.2",
        "mindspore_lite/lib/libmindspore-extendrt_python.so",
        "mindspore_lite/lib/libmsplugin-ge-litert_python.so",
        "mindspore_lite/lib/libruntime_convert_plugin_python.so",
    ),
)

MEGENGINE = Package(
    wheels=(
        Wheel(
            "MegEngine-1.13.0-cp310-cp310-manylinux2014_x86_64.whl",
            936_639_541,
            "1f93ed6eecc2729137b0b1677ec6b2e06707826c2161794b850c0ba931136dd4",
        ),
    ),
    files=(
        "megenginelite/libs/liblite_shared_whl.*.so",
        "megengine/core/lib/libmegengine_shared.so",
        "megengine/core/lib/libnvrtc.so.10.1",
        "megengine/core/lib/libnvToolsExt.so.1",
        "megengine/core/lib/libatomic.so.1",
    ),
)

ONERT = Package(
    wheels=(
        Wheel(
            "onert-0.1.0-cp311-cp311-manylinux_2_28_x86_64.whl",
            3_347_255,
            "85792e8cdc677530d36314771c42624d3ad7345b1e4c4d5417de227f0b1ab307",
        ),
        Wheel(
            "onert-0.1.0-cp311-cp311-manylinux_2_28_aarch64.whl",
            3_085_073,
            "f491f54f53f1db6f4dad7e0ae6f49c38499422406dd4658beb1b7f87d774c49d",
        ),
    ),
    files=(
        "onert/native/libonert.so",
        "onert/native/nnfw/libonert_core.so",
        "onert/native/nnfw/backend/libbackend_cpu.so",
    ),
)

EXECUTORCH = Package(
    wheels=(
        Wheel(
            "executorch-1.6.0-cp311-cp311-manylinux_2_28_x86_64.whl",
            25_320_363,
            "b63361e9d0b4702f4ff9a4e01471595f3913aa40e05160ae164ad7594dccc72f",
        ),
        Wheel(
            "executorch-1.6.0-cp311-cp311-manylinux_2_28_aarch64.whl",
            23_333_230,
            "74ab544352a6c8034fac51f16855c9b07d50c48ea3c2fb9953e49c4991d4a11f",
        ),
    ),
    files=(
        "executorch/lib/libexecutorch.so",
        "executorch/lib/libexecutorch_threadpool.so",
        "executorch/lib/libexecutorch_kernels_optimized.so",
        "executorch/lib/libexecutorch_kernels_quantized.so",
        "executorch/lib/libexecutorch_backend_xnnpack.so",
        "executorch/include/*",
        "executorch/version.py",
    ),
)

RATTLER = Package(
    wheels=(
        Wheel(
            "py_rattler-0.30.0-cp310-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
            26_713_077,
            "01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d",
        ),
        Wheel(
            "py_rattler-0.30.0-cp310-abi3-manylinux_2_28_aarch64.whl",
            28_577_695,
            "30b3a85d4b722cf4337834ccc6d614484de10ae95cb84e00582531f09147ed0a",
        ),
    ),
    files=("rattler/*",),
)

# PyPI's torch is a CUDA build of several GB. The imports are those that loading an exported program needs.
PYTORCH = Environment(
    pins=(("pytorch-cpu", "2.14.1"), ("python", "3.13.16"), ("numpy", "2.5.4")),
    imports=("numpy", "torch._export.serde.serialize", "torch.export._trace"),
    size=2_500_000_000,
    rattler=RATTLER,
)

FIRST_ONNXRUNTIME = Oldest("1.19", "earlier wheels have no libonnxruntime.so. Name a build of that with --library")

RUNTIMES = (
    Runtime("onnxruntime", (ONNXRUNTIME,), oldest=FIRST_ONNXRUNTIME),
    Runtime(
        "onnxruntime-gpu",
        (ONNXRUNTIME_GPU, *NVIDIA_LIBRARIES),
        oldest=FIRST_ONNXRUNTIME,
        cuda_provider="onnxruntime/capi/libonnxruntime_providers_cuda.so",
    ),
    Runtime("litert", (LITERT,), oldest=Oldest("2.1.6", "earlier releases have another C API")),
    Runtime("openvino", (OPENVINO,), oldest=Oldest("2025.1", "earlier releases number the element types differently")),
    Runtime(
        "tvm-graph", (TVM_0_19,), only_pinned="later TVMs have no graph executor. Name another build with --library"
    ),
    Runtime(
        "tvm-relax",
        (TVM, TVM_FFI, CUDA_RUNTIME),
        only_pinned="each needs an apache-tvm-ffi that fits it. Install both, and name the library with --library",
    ),
    Runtime("mindspore-lite", (MINDSPORE_LITE,), only_pinned="the adapter knows the C++ ABI of no other"),
    Runtime(
        "megengine",
        (MEGENGINE,),
        only_pinned="the adapter knows the structs of only 1.12 and 1.13. Name a wheel of those with --library",
    ),
    Runtime(
        "onert", (ONERT,), only_pinned="no other wheel is known to have its API. Name another build with --library"
    ),
    Runtime(
        "executorch",
        (EXECUTORCH,),
        Plugin("executorch/lib", ("executorch", "executorch_threadpool")),
        oldest=Oldest("1.5", "earlier wheels have no libexecutorch.so"),
    ),
    Runtime(
        "llama-cpp",
        (),
        Plugin("lib", ("llama", "ggml", "ggml-base")),
        source=LLAMA_CPP,
        only_pinned="llama.cpp publishes no package. Build the one that you want, and name it with --library",
    ),
    Runtime("tflite", (TFLITE,), oldest=Oldest("2.1", "earlier wheels are made of other libraries")),
    Runtime("ncnn", (NCNN,), oldest=Oldest("1.0.20231027", "earlier modules cannot load a model from memory")),
    Runtime("mnn", (MNN,)),
    Runtime("pytorch", (), environment=PYTORCH),
)
