"""Finding NVIDIA's libraries, and what is said when one is missing."""

import json
import os
import subprocess

import numpy as np
import pytest

from cuda.subjects import onnx_chain, relax_network
from models.onnx_models import build, node, tensor
from support import BUILD, PROGRAM, QUICK, refusal

CUDA = ("--device", "cuda", *QUICK)
TENSORRT = (*CUDA, "--option", "provider=tensorrt")


def test_a_missing_driver_is_one_line(machine, tmp_path):
    folder = machine.without("libcuda.so.1")
    for model in (onnx_chain(tmp_path / "chain.onnx"), relax_network(tmp_path)):
        message = machine.refusal("run", model, *CUDA, LD_LIBRARY_PATH=folder)
        assert "NVIDIA's driver (libcuda.so.1) is not installed" in message
        assert "\n" not in message


def test_a_missing_cudnn_is_one_line(machine, tmp_path):
    x, y = tensor("x", "f4", [1, 1, 4, 4]), tensor("y", "f4", [1, 1, 2, 2])
    nodes = [node("Conv", ["x", "w"], ["y"])]
    model = build(tmp_path / "conv.onnx", nodes, [x], [y], {"w": np.ones((1, 1, 3, 3), "f4")})
    folder = machine.without("libcudnn.so.9")
    (folder / "libcudnn.so").write_bytes(b"")
    message = machine.refusal("run", model, *CUDA, LD_LIBRARY_PATH=folder)
    assert "libcudnn.so.9" in message
    assert "runtimes install onnxruntime-gpu" in message
    assert "\n" not in message


def test_a_build_without_cuda_names_the_install(tmp_path):
    message = refusal("run", onnx_chain(tmp_path / "chain.onnx"), *CUDA, env={"INFEROMETER_HOME": tmp_path})
    assert "CUDA build" in message
    assert message.endswith("inferometer runtimes install onnxruntime-gpu")


@pytest.mark.parametrize("runtime", ["onnxruntime", "tvm-relax"])
def test_the_installed_libraries_are_found(machine, cuda_build, tmp_path, runtime):
    """Only the driver is a stand-in here. The real CUDA runtime refuses it, once everything has been loaded."""
    driver = tmp_path / "driver"
    driver.mkdir()
    (driver / "libcuda.so.1").symlink_to(machine.libraries / "libcuda.so.1")
    is_onnx = runtime == "onnxruntime"
    model = onnx_chain(tmp_path / "chain.onnx") if is_onnx else relax_network(tmp_path)
    loader = {"LD_LIBRARY_PATH": str(driver), "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    subprocess.run([PROGRAM, "run", model, *CUDA], env=os.environ | loader, capture_output=True, check=False)
    lines = (line for log in tmp_path.glob("loader.*") for line in log.read_text().splitlines())
    loaded = [line.split("calling init: ")[1] for line in lines if "calling init: " in line]
    names = ["cudart", "cublas", "cublasLt", "curand", "cudnn"] if is_onnx else ["cudart"]
    for name in names:
        (path,) = (each for each in loaded if f"/lib{name}.so" in each)
        assert path.startswith(str(cuda_build.parents[3]))
    assert any(each.endswith("_cuda.so") for each in loaded)


def test_runtimes_lists_cuda_with_the_second_build(machine):
    (runtime,) = machine.result("runtimes", "onnxruntime-gpu")["runtimes"]
    assert runtime["devices"] == ["cpu", "cuda"]


def test_missing_tensorrt_is_one_line(machine, tmp_path):
    model = onnx_chain(tmp_path / "chain.onnx")
    message = machine.refusal("run", model, *TENSORRT, LD_LIBRARY_PATH=machine.without("libnvinfer.so.10"))
    assert "TensorRT's libnvinfer.so.10" in message
    assert "\n" not in message


def test_tensorrt_is_reached_with_a_cache_for_each_set_of_weights(machine, tmp_path):
    """The stand-in cannot build an engine, so each command ends there."""
    cache = tmp_path / "cache"
    for value, folders in ((1, 1), (1, 1), (2, 2)):
        model = onnx_chain(tmp_path / "chain.onnx", {"w": np.full(16, value, "f4")})
        assert "builds no engines" in machine.refusal("run", model, *TENSORRT, "--cache", cache, code=3)
        assert len(list(cache.iterdir())) == folders
    assert machine.calls("tensorrt,NVIDIA_TF32_OVERRIDE=0")
    assert "TensorRT's engines" in machine.refusal("run", model, *CUDA, "--cache", cache)


def test_the_cuda_build_serves_the_cpu_where_it_is_the_only_one(cuda_build, tmp_path):
    """The program in the build folder has no Python environment around it, and so no other ONNX Runtime."""
    (tmp_path / "runtimes").mkdir()
    (tmp_path / "runtimes/onnxruntime-gpu").symlink_to(cuda_build.parents[2])
    command = [BUILD / "bin/inferometer", "run", onnx_chain(tmp_path / "chain.onnx"), *QUICK, "--json", "-"]
    output = subprocess.check_output(command, env=os.environ | {"INFEROMETER_HOME": str(tmp_path)})
    assert "onnxruntime-gpu" in json.loads(output)["subject"]["runtime"]["library"]
