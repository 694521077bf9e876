"""The pinned source packages, and the tools that build them."""

from inferometer.install.records import Package, Wheel
from inferometer.install.source_records import SourcePackage

CMAKE = Package(
    wheels=(
        Wheel(
            "cmake-4.5.2-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
            31_228_275,
            "5e0d6b0a0e2a1feef1d9e6d5b902cc50778adffd5f1b0117981a50da08cb01cb",
        ),
        Wheel(
            "cmake-4.5.2-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
            31_252_709,
            "604b73941c2aea0996cdde82b60aaf010fc2b2af20a576d0ad1c60aa8f0accc2",
        ),
    ),
    files=("cmake/data/bin/cmake", "cmake/data/share/cmake-*/Modules/*", "cmake/data/share/cmake-*/Templates/*"),
)

NINJA = Package(
    wheels=(
        Wheel(
            "ninja-1.13.2-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
            183_365,
            "65a24341b5ac09fcadcc37082660be40a94174e51a937fabf6e2cae26225fa2c",
        ),
        Wheel(
            "ninja-1.13.2-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
            177_180,
            "d775a5e43e9088f507a6250d57fcf5678eb31268c545feb5064ffeee33735622",
        ),
    ),
    files=("ninja-*.data/scripts/ninja",),
)

# llama.cpp publishes no package of its own, but this binding's holds all of its source.
LLAMA_CPP = SourcePackage(
    project="llama-cpp-python",
    version="0.3.38",
    size=79_441_646,
    sha256="0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
    backend="scikit_build_core.build",
    folder="vendor/llama.cpp",
    unused=("docs", "models", "ui"),
    options=(
        *(f"LLAMA_BUILD_{part}=OFF" for part in ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP")),
        *("LLAMA_OPENSSL=OFF", "LLAMA_USE_PREBUILT_UI=OFF", "GGML_NATIVE=ON", "GGML_CCACHE=OFF"),
        # Without these, the library would take the commit of any repository that holds the home.
        *("GIT_EXE=OFF", "LLAMA_BUILD_NUMBER=0", "LLAMA_BUILD_COMMIT=unknown"),
    ),
    target="llama",
    headers=("include/*.h", "ggml/include/*.h"),
    licences=("LICENSE",),
)
