"""Makes stand-ins for NVIDIA's libraries, for LD_LIBRARY_PATH: stand_ins.py FOLDER LIBCUDA_STAND_IN BACK_END...

Each links to libcuda_stand_in.so, which has the calls that must do something. The other calls that the back ends import
only succeed.
"""

import subprocess
import sys
from pathlib import Path

# The first prefix that fits decides.
LIBRARIES = {
    "libcublasLt.so.13": ("cublasLt",),
    "libcublas.so.13": ("cublas",),
    "libcudnn.so.9": ("cudnn",),
    "libcurand.so.10": ("curand",),
    "libcudart.so.13": ("cuda", "__cuda"),
    "libcuda.so.1": ("cu",),
    "libnvidia-ml.so.1": ("nvml",),
    "libnvonnxparser.so.10": ("createNvOnnx",),
    "libnvinfer.so.10": ("createInfer",),
}


def symbols(library, kind):
    listing = subprocess.check_output(["nm", "--dynamic", kind, "--format=just-symbols", library], text=True)
    return {line.partition("@")[0] for line in listing.split()}


def make(folder, machine, back_ends):
    folder.mkdir(parents=True, exist_ok=True)
    missing = set().union(*(symbols(each, "--undefined-only") for each in back_ends))
    missing -= symbols(machine, "--defined-only")
    for name, prefixes in LIBRARIES.items():
        own = {each for each in missing if each.startswith(prefixes)}
        missing -= own
        source = "".join(f"long {each}(void) {{ return 0; }}\n" for each in sorted(own))
        links = f"-Wl,-soname,{name},--default-symver,--no-as-needed,{machine},-rpath,{machine.parent}"
        command = ["cc", "-shared", "-fPIC", "-o", folder / name, links, "-x", "c", "-"]
        subprocess.run(command, input=source, text=True, check=True)


if __name__ == "__main__":
    make(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), sys.argv[3:])
