"""The aarch64 wheel and archive, under QEMU and through --via. Their times mean nothing; their values do."""

import os
import shlex
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from inferometer.install.installer import install
from inferometer.install.packages import RUNTIMES
from models import network, onnx_models, tflite_models
from portable import artefacts, media
from support import BUILD, PROGRAM, QUICK, ROOT, result

ARM = BUILD / "arm"
TOOLCHAIN = artefacts.toolchain("aarch64")
MODELS = {
    "onnxruntime": lambda folder: onnx_models.tiny(folder / "tiny.onnx", batch=1),
    "litert": lambda folder: tflite_models.tiny().save(folder / "tiny.tflite"),
}
# LiteRT's library for aarch64 needs a later glibc than the tag of its wheel says.
GLIBC = {"onnxruntime": "2.28", "litert": "2.34"}


def make_root(folder, glibc):
    """Files that QEMU shows in place of the host's. Both runtimes crash on an x86 /proc/cpuinfo."""
    sysroot = artefacts.conda_install(folder / "conda", f"sysroot_linux-aarch64 =={glibc}")
    core = "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x4\nCPU part\t: 0xd0b\n"
    cores = (f"processor\t: {index}\n{core}CPU revision\t: 1\n\n" for index in range(os.cpu_count()))
    for name in ("proc", "usr"):
        (folder / name).mkdir()
    (folder / "proc/cpuinfo").write_text("".join(cores))
    for name in ("lib", "lib64"):
        (folder / name).symlink_to(artefacts.glibc_in(sysroot))
    (cxx_library,) = TOOLCHAIN.glob("lib/gcc/*/*/libstdc++.so.6")
    (folder / "usr/lib64").symlink_to(cxx_library.parent)

    compiler, source = TOOLCHAIN / "bin/aarch64-conda-linux-gnu-gcc", ROOT / "tests/arm/spawn_in_qemu.c"
    subprocess.run([compiler, "-shared", "-fPIC", "-o", folder / "spawn_in_qemu.so", source, "-ldl"], check=True)
    return folder


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return {name: make_root(tmp_path_factory.mktemp("root"), glibc) for name, glibc in GLIBC.items()}


@pytest.fixture(scope="module", params=["wheel", "archive"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "archive":
        return artefacts.unpack_archive("aarch64", folder)
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-installed", "--prefix", folder)
    as_on_arm = os.environ | {"_PYTHON_HOST_PLATFORM": "linux-aarch64"}
    subprocess.run([*pip, artefacts.wheel("aarch64")], check=True, env=as_on_arm)
    return folder


def via(prefix, roots, name):
    """The option that gives a job on that runtime to the emulated program."""
    with mock.patch("platform.machine", return_value="aarch64"):
        install(next(runtime for runtime in RUNTIMES if runtime.name == name), ARM / "home/runtimes", prefix)
    root = roots[name]
    # QEMU needs the program's full path. The shell gets the appended words as $1 and $2, after the folder as $0.
    command = [
        *("env", f"INFEROMETER_HOME={ARM}/home", f"QEMU_LD_PREFIX={root}", "QEMU_CPU=cortex-a76"),
        *(f"QEMU_SET_ENV=LD_PRELOAD={root}/spawn_in_qemu.so", "sh", "-c", 'exec qemu-aarch64 "$0/$1" "$2"'),
        f"{prefix}/bin",
    ]
    return "--via", shlex.join(command)


@pytest.mark.parametrize("name", MODELS)
def test_values(tmp_path, prefix, roots, name):
    x = network.example_input(8)
    np.savez_compressed(tmp_path / "x.npz", x=x)
    np.save(tmp_path / "labels.npy", network.evaluate(x).argmax(1))

    data = ("--cases", tmp_path / "x.npz", "--labels", tmp_path / "labels.npy", "--save-outputs", tmp_path / "y.npz")
    record = result("run", MODELS[name](tmp_path), *data, *QUICK, *via(prefix, roots, name))

    assert (record["host"]["architecture"], record["subject"]["runtime"]["name"]) == ("aarch64", name)
    assert record["check"]["top1"] == {"correct": 8, "total": 8}
    with np.load(tmp_path / "y.npz") as outputs:
        y = np.concatenate([outputs[f"{case}/y"] for case in range(8)])
    np.testing.assert_allclose(y, network.evaluate(x), atol=1e-5)


@pytest.mark.parametrize("name", media.ON_EVERY_ARCHITECTURE)
def test_decoders(tmp_path, prefix, roots, name):
    here = artefacts.Program(PROGRAM.parent.parent, tmp_path, PATH=os.environ["PATH"])
    media.assert_decodes(here, name, *via(prefix, roots, "onnxruntime"))
