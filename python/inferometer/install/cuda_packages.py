"""ONNX Runtime's build for CUDA, and NVIDIA's libraries. These are of CUDA 13.0, which the oldest drivers can run."""

import mmap
import re
from collections.abc import Sequence
from pathlib import Path

from inferometer.install.records import InstallError, Package, UnpinnedPackage, Wheel

ONNXRUNTIME_GPU = Package(
    wheels=(
        Wheel(
            "onnxruntime_gpu-1.32.0-cp311-cp311-manylinux_2_28_x86_64.whl",
            251_392_134,
            "04d62a0c3df806ece84aa0021b5a5fa7f0ec4a677e96703fb6d7b64c49f12580",
        ),
        Wheel(
            "onnxruntime_gpu-1.32.0-cp311-cp311-manylinux_2_34_aarch64.whl",
            311_909_892,
            "959ad743219892960dda2feb99429472d7e3c9e90ea0a32a4accdc3366ed029a",
        ),
    ),
    files=("onnxruntime/capi/libonnxruntime.so.*", "onnxruntime/capi/libonnxruntime_providers_*.so"),
)

CUDA_RUNTIME = Package(
    wheels=(
        Wheel(
            "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
            2_243_632,
            "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548",
        ),
        Wheel(
            "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
            2_261_060,
            "ef9bcbe90493a2b9d810e43d249adb3d02e98dd30200d86607d8d02687c43f55",
        ),
    ),
    files=("nvidia/cu13/lib/libcudart.so.13",),
)

CUBLAS = Package(
    wheels=(
        Wheel(
            "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl",
            423_133_236,
            "ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171",
        ),
        Wheel(
            "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_aarch64.whl",
            542_851_226,
            "c86fc7f7ae36d7528288c5d88098edcb7b02c633d262e7ddbb86b0ad91be5df2",
        ),
    ),
    files=("nvidia/cu13/lib/libcublas.so.13", "nvidia/cu13/lib/libcublasLt.so.13"),
)

CURAND = Package(
    wheels=(
        Wheel(
            "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_x86_64.whl",
            59_544_258,
            "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc",
        ),
        Wheel(
            "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_aarch64.whl",
            61_962_106,
            "133df5a7509c3e292aaa2b477afd0194f06ce4ea24d714d616ff36439cee349a",
        ),
    ),
    files=("nvidia/cu13/lib/libcurand.so.10",),
)

CUFFT = Package(
    wheels=(
        Wheel(
            "nvidia_cufft-12.0.0.61-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
            214_085_489,
            "6c44f692dce8fd5ffd3e3df134b6cdb9c2f72d99cf40b62c32dde45eea9ddad3",
        ),
        Wheel(
            "nvidia_cufft-12.0.0.61-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
            214_053_554,
            "2708c852ef8cd89d1d2068bdbece0aa188813a0c934db3779b9b1faa8442e5f5",
        ),
    ),
    files=("nvidia/cu13/lib/libcufft.so.12",),
)

NVRTC = Package(
    wheels=(
        Wheel(
            "nvidia_cuda_nvrtc-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl",
            90_215_200,
            "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575",
        ),
        Wheel(
            "nvidia_cuda_nvrtc-13.0.88-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
            43_015_449,
            "d27f20a0ca67a4bb34268a5e951033496c5b74870b868bacd046b1b8e0c3267b",
        ),
    ),
    files=("nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cu13/lib/libnvrtc-builtins.so.13.*"),
)

CUDNN = Package(
    wheels=(
        Wheel(
            "nvidia_cudnn_cu13-9.19.1.2-py3-none-manylinux_2_27_x86_64.whl",
            366_067_481,
            "7609f4bbcde269c4aa8869e12112a1924fb6e032a00842912caafcb4e15d42d6",
        ),
        Wheel(
            "nvidia_cudnn_cu13-9.19.1.2-py3-none-manylinux_2_27_aarch64.whl",
            433_782_417,
            "d2901fcdc526f661c1973cd302888f129b5b3c9eb5b99f7238947fb5758564c0",
        ),
    ),
    files=("nvidia/cudnn/lib/libcudnn*.so.9",),
)

NVIDIA_LIBRARIES = (CUDA_RUNTIME, CUBLAS, CURAND, CUFFT, NVRTC, CUDNN)

# Older releases of ONNX Runtime are built for CUDA 12. These are of 12.8.
CUDA_12_LIBRARIES = (
    UnpinnedPackage("nvidia-cuda-runtime-cu12", "12.8.90", ("nvidia/cuda_runtime/lib/libcudart.so.12",)),
    UnpinnedPackage("nvidia-cublas-cu12", "12.8.4.1", ("nvidia/cublas/lib/libcublas*.so.12",)),
    UnpinnedPackage("nvidia-curand-cu12", "10.3.9.90", ("nvidia/curand/lib/libcurand.so.10",)),
    UnpinnedPackage("nvidia-cufft-cu12", "11.3.3.83", ("nvidia/cufft/lib/libcufft.so.11",)),
    UnpinnedPackage(
        "nvidia-cuda-nvrtc-cu12",
        "12.8.93",
        ("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.*"),
    ),
    UnpinnedPackage("nvidia-cudnn-cu12", "9.10.2.21", ("nvidia/cudnn/lib/libcudnn*.so.9",)),
)


def libraries_for(provider: Path) -> Sequence[Package | UnpinnedPackage]:
    """NVIDIA's packages of the CUDA that this library links to."""
    with provider.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        linked = re.search(rb"libcublas(?:Lt)?\.so\.(\d+)", content)
        cuda = linked[1].decode() if linked else "of an unknown version"
    if cuda not in ("12", "13"):
        raise InstallError(
            f"expected a build for CUDA 12 or 13; found one for CUDA {cuda}. "
            "Put NVIDIA's libraries for it on LD_LIBRARY_PATH, and name its wheel with --library"
        )
    return CUDA_12_LIBRARIES if cuda == "12" else NVIDIA_LIBRARIES
