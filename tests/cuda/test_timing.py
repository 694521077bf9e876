"""The real CUDA back ends on stand-in libraries, which keep time and count copies, but compute nothing."""

import numpy as np
import onnx
import pytest

from cuda.subjects import INPUT_BYTES, KERNELS, onnx_chain, relax_network
from models.onnx_models import build, node, tensor
from support import QUICK, cli, notice_codes

CUDA = ("--device", "cuda")


@pytest.fixture(params=["onnxruntime", "tvm-relax"])
def model(request, tmp_path):
    return onnx_chain(tmp_path / "chain.onnx") if request.param == "onnxruntime" else relax_network(tmp_path)


def test_a_sample_waits_for_its_stream(machine, model):
    latency = machine.result("run", model, *CUDA, *QUICK, STAND_IN_KERNEL_MS=40)["latency"]
    assert latency["min_ms"] >= 40 * KERNELS
    assert latency["median_launch_ms"] < 40 * KERNELS
    assert 40 * KERNELS - 0.01 <= latency["median_device_ms"] <= latency["median_ms"]


@pytest.mark.parametrize(("timed", "each_run"), [("compute", 0), ("end-to-end", 1)])
def test_copies_in_each_mode(machine, model, timed, each_run):
    def count(runs):
        machine.result("run", model, *CUDA, "--timed", timed, "--runs", runs, "--warmup", 0, STAND_IN_KERNEL_MS=0)
        return np.array([len(machine.calls(name)) for name in ("kernel", "upload", "download", "copy")])

    np.testing.assert_array_equal(count(12) - count(2), [10 * KERNELS, 10 * each_run, 10 * each_run, 0])
    assert machine.calls("upload")[-1].bytes == INPUT_BYTES


def test_only_end_to_end_times_the_copies(machine, model):
    """The first run follows its upload at once, so it would wait for one that was left in flight."""
    record = machine.result("run", model, *CUDA, *QUICK, STAND_IN_COPY_MS=250)
    assert record["load"]["first_run_ms"] < 200
    assert record["latency"]["min_ms"] < 200
    latency = machine.result("run", model, *CUDA, *QUICK, "--timed", "end-to-end", STAND_IN_COPY_MS=100)["latency"]
    assert latency["min_ms"] >= 200
    assert latency["median_device_ms"] < 100


def test_the_second_device_is_the_only_one_touched(machine, model):
    record = machine.result("run", model, "--device", "cuda:1", *QUICK, "--timed", "end-to-end")
    assert {call.device for call in machine.calls()} == {1}
    assert machine.calls("kernel")
    assert record["subject"]["accelerator"]["name"] == "Stand-in GPU 1"
    assert record["latency"]["median_device_ms"] >= 2 * KERNELS - 0.01
    assert "CUDA_VISIBLE_DEVICES" in machine.refusal("run", model, "--device", "cuda:2")


def test_instances_do_not_wait_for_each_other(machine, tmp_path):
    model = onnx_chain(tmp_path / "chain.onnx")
    options = ("--instances", 2, "--timed", "end-to-end")
    record = machine.result("run", model, *CUDA, *QUICK, *options, STAND_IN_KERNEL_MS=100)
    assert all(each["latency"]["min_ms"] < 2 * 100 * KERNELS - 100 for each in record["instances"])
    calls = machine.calls()
    kernels = [index for index, call in enumerate(calls) if call.name == "kernel"]
    running = calls[kernels[0] : kernels[-1]]
    assert len({call.stream for call in running if call.name != "allocate"}) == 2
    assert "wait_for_device" not in {call.name for call in running}


def test_values_cross_to_the_device_and_back(machine, tmp_path):
    """A copy on the device is the one thing that the stand-ins do compute. A shape is an output on the host."""
    nodes = [node("Identity", ["x"], ["y"]), node("Shape", ["x"], ["sizes"])]
    outputs = [tensor("y", "f4", ["n", 3]), tensor("sizes", "i8", [2])]
    model = build(tmp_path / "through.onnx", nodes, [tensor("x", "f4", ["n", 3])], outputs)
    cases = tmp_path / "cases"
    for rows in (2, 5, 1):
        (cases / f"{rows}").mkdir(parents=True)
        np.save(cases / f"{rows}/x.npy", np.random.default_rng(rows).normal(size=(rows, 3)).astype("f4"))
    record = machine.result(
        "compare", model, f"{model}@device=cuda", "--cases", cases, *QUICK, "--atol", 0, "--rtol", 0
    )
    assert record["entries"][1]["agreement"]["verdict"] == "agree"
    assert {call.bytes for call in machine.calls("upload")} == {24, 60, 12}
    assert {call.bytes for call in machine.calls("download")} == {24, 60, 12}


def test_f32_is_not_rounded_to_tf32(machine, tmp_path):
    x, y = tensor("x", "f4", [8, 8]), tensor("y", "f4", [8, 8])
    machine.result("run", build(tmp_path / "m.onnx", [node("MatMul", ["x", "x"], ["y"])], [x], [y]), *CUDA, *QUICK)
    assert machine.calls("kernel")
    assert not machine.calls("tf32")


def test_a_profile_has_the_kernels_times_and_not_their_launches(machine, tmp_path):
    profile = machine.result("profile", onnx_chain(tmp_path / "chain.onnx"), *CUDA, "--runs", 2, STAND_IN_KERNEL_MS=20)
    assert [each["mean_ms"] >= 20 for each in profile["operators"]] == [True] * KERNELS


def test_the_text_gives_the_devices_own_time(machine, model):
    text = cli("run", model, *CUDA, *QUICK, env=machine.environment()).stdout
    assert "on GPU" in text
    assert "Stand-in GPU 0, 17.2 GB, driver 580.00.00; 3 operators on it, none on the CPU" in text


DRIVER = """
import ctypes
from inferometer_driver import Driver

class Card(Driver):
    devices = ("cpu", "cuda")

    def __init__(self, request):
        super().__init__(request)
        self.cuda, self.stream = ctypes.CDLL("libcudart.so.13"), ctypes.c_void_p()
        self.cuda.cudaStreamCreateWithFlags(ctypes.byref(self.stream), 1)
        self.cuda_stream = self.stream.value
        self.config = (ctypes.c_uint64 * 5)(0, 0, 0, 0, self.cuda_stream)

    def write_input(self, index, array):
        self.x = array

    def run(self):
        self.cuda.cuLaunchKernelEx(self.config)
        return self.x + 1

    def wait(self):
        self.cuda.cudaStreamSynchronize(self.stream)
"""


def test_a_python_driver_can_give_its_stream(machine, tmp_path):
    (tmp_path / "card.py").write_text(DRIVER)
    arguments = (onnx_chain(tmp_path / "chain.onnx"), "--runtime", f"{tmp_path}/card.py:Card")
    latency = machine.result("run", *arguments, *CUDA, *QUICK, STAND_IN_KERNEL_MS=20)["latency"]
    assert 19.99 <= latency["median_device_ms"] <= latency["median_ms"]


def test_a_python_drivers_upload_is_not_timed_as_compute(machine, tmp_path):
    queues_upload = """self.x, memory = array, ctypes.c_void_p()
        self.cuda.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(4))
        self.cuda.cudaMemcpyAsync(memory, b"data", ctypes.c_size_t(4), 4, self.stream)"""
    (tmp_path / "card.py").write_text(DRIVER.replace("self.x = array", queues_upload))
    arguments = (onnx_chain(tmp_path / "chain.onnx"), "--runtime", f"{tmp_path}/card.py:Card")
    assert machine.result("run", *arguments, *CUDA, *QUICK, STAND_IN_COPY_MS=150)["latency"]["min_ms"] < 100
    assert machine.calls("upload")


@pytest.mark.parametrize("kind", ["input", "output"])
def test_a_tensor_that_crosses_in_each_run_makes_the_command_end_to_end(machine, tmp_path, kind):
    x = tensor("x", "f4", [1, 256])
    if kind == "input":
        second, z = node("Normalizer", ["x"], ["z"], domain="ai.onnx.ml", norm="L1"), tensor("z", "f4", [1, 256])
    else:
        second, z = node("SequenceConstruct", ["y"], ["z"]), onnx.helper.make_tensor_sequence_value_info("z", 1, None)
    outputs = [tensor("y", "f4", [1, 256]), z]
    model = build(tmp_path / "m.onnx", [node("Neg", ["x"], ["y"]), second], [x], outputs, domains=["ai.onnx.ml"])
    record = machine.result("compare", model, f"{model}@device=cuda", *QUICK, code=None)
    assert [entry["latency"]["timed"] for entry in record["entries"]] == ["end-to-end"] * 2
    assert "copies_timed" in notice_codes(record)
