"""What a result says of the GPU and of the operators on it."""

import os

import numpy as np
import pytest

from cuda.subjects import KERNELS, onnx_chain, relax_network
from models.onnx_models import build, node, tensor, to_ort
from support import QUICK, cli, notice_codes, result

CUDA = ("--device", "cuda", *QUICK)


@pytest.fixture
def chain(tmp_path):
    return onnx_chain(tmp_path / "chain.onnx")


def with_normalizer(path, first):
    """The CUDA provider has no Normalizer."""
    nodes = [first, node("Normalizer", ["a"], ["y"], domain="ai.onnx.ml", norm="L1")]
    x, y = tensor("x", "f4", [1, 16]), tensor("y", "f4", [1, 16])
    return build(path, nodes, [x], [y], domains=["ai.onnx.ml"])


def counts(record):
    accelerator = record["subject"]["accelerator"]
    return accelerator["device_operators"], accelerator["cpu_operators"]


def test_the_gpu_is_named(machine, chain, tmp_path):
    for model in (chain, relax_network(tmp_path)):
        record = machine.result("run", model, *CUDA)
        assert record["subject"]["accelerator"] == {
            "name": "Stand-in GPU 0",
            "driver": "580.00.00",
            "device_operators": KERNELS,
            "cpu_operators": 0,
            "memory_bytes": 16 << 30,
        }
        assert 0 < record["memory"]["device_bytes"] <= sum(call.bytes for call in machine.calls("allocate"))
        assert record["notices"] == []
    assert result("run", chain, *QUICK)["subject"]["accelerator"] is None


def test_a_model_that_is_partly_on_the_cpu_runs_and_says_so(machine, tmp_path):
    model = with_normalizer(tmp_path / "mixed.onnx", node("Neg", ["x"], ["a"]))
    assert counts(machine.result("run", model, *CUDA)) == (1, 1)
    assert counts(machine.result("run", model, *CUDA, "--option", "cpu_fallback=on", "--threads", 2)) == (1, 1)
    assert "cuda:0 and cpu" in cli("run", model, *CUDA, env=machine.environment()).stdout.splitlines()[0]
    text = cli("compare", model, f"{model}@device=cuda", *QUICK, env=machine.environment(), code=None).stdout
    assert "1 operator on it, 1 on the CPU" in text
    assert "Leave out cpu_fallback=off" in machine.refusal("run", model, *CUDA, "--option", "cpu_fallback=off")


def test_shape_arithmetic_stays_on_the_cpu(machine, tmp_path):
    nodes = [
        node("Shape", ["x"], ["sizes"]),
        node("Gather", ["sizes", "swap"], ["swapped"]),
        node("Reshape", ["x", "swapped"], ["a"]),
        node("Neg", ["a"], ["y"]),
    ]
    x, y = tensor("x", "f4", ["n", "m"]), tensor("y", "f4", ["m", "n"])
    model = build(tmp_path / "shapes.onnx", nodes, [x], [y], {"swap": np.array([1, 0])})
    assert counts(machine.result("run", model, *CUDA, "--shape", "x=2,3")) == (3, 1)


@pytest.mark.parametrize("fallback", ["auto", "on"])
@pytest.mark.parametrize("first", [node("Flatten", ["x"], ["a"]), node("Binarizer", ["x"], ["a"], domain="ai.onnx.ml")])
def test_a_model_that_launches_no_kernel_is_refused(machine, tmp_path, first, fallback):
    model = with_normalizer(tmp_path / "idle.onnx", first)
    message = machine.refusal("run", model, *CUDA, "--option", f"cpu_fallback={fallback}")
    assert "runs none of the model's operators on cuda:0" in message


def test_threads_need_operators_on_the_cpu(machine, chain):
    assert "--threads is for operators on the CPU" in machine.refusal("run", chain, *CUDA, "--threads", 2)


def test_a_runtime_that_cannot_tell_does_not_claim_the_device_alone(machine, tmp_path):
    (tmp_path / "own.py").write_text("def double(x):\n    return 2 * x\n")
    np.save(tmp_path / "x.npy", np.ones(3, "f4"))
    arguments = ("run", f"{tmp_path}/own.py:double", "--input", tmp_path / "x.npy", *CUDA)
    assert counts(machine.result(*arguments)) == (None, None)
    assert "cuda:0 and perhaps cpu" in cli(*arguments, env=machine.environment()).stdout.splitlines()[0]


def test_an_ort_file_is_not_said_to_be_on_the_device_alone(machine, tmp_path):
    model = to_ort(onnx_chain(tmp_path / "chain.onnx"), tmp_path / "chain.ort")
    assert counts(machine.result("run", model, *CUDA)) == (None, None)
    assert "Use the .onnx file" in machine.refusal("run", model, *CUDA, "--option", "cpu_fallback=off")


@pytest.mark.parametrize(
    ("bits", "cause"), [(0x1 | 0x2, None), (0x4, "its power limit"), (0x20, "heat"), (0x40, "heat")]
)
def test_throttling_draws_a_notice(machine, chain, bits, cause):
    notices = machine.result("run", chain, *CUDA, STAND_IN_THROTTLE=bits)["notices"]
    assert [(each["code"], cause in each["message"]) for each in notices] == [("gpu_throttled", True)] * bool(cause)


@pytest.mark.parametrize("id_offset", [0, 5_000_000], ids=["host", "container"])
def test_only_a_stranger_on_the_same_gpu_draws_a_notice(machine, chain, id_offset):
    def compare():
        return machine.result("compare", chain, chain, *CUDA, "--processes", 2, code=None, STAND_IN_ID_OFFSET=id_offset)

    (machine.folder / f"{os.getpid()}.gpu1").write_text("1")
    record = compare()
    assert "gpu_shared" not in notice_codes(record)
    assert all(entry["memory"]["device_bytes"] > 1 for entry in record["entries"])
    (machine.folder / f"{os.getpid()}.gpu0").write_text("1")
    record = compare()
    assert "gpu_shared" in notice_codes(record)
    # In a container, the stranger cannot be told from our own worker, so its memory must not be taken for ours.
    assert all(("device_bytes" in entry["memory"]) == (id_offset == 0) for entry in record["entries"])


def test_without_nvml_the_rest_is_still_known(machine, chain):
    record = machine.result("run", chain, *CUDA, LD_LIBRARY_PATH=machine.without("libnvidia-ml.so.1"))
    assert record["subject"]["accelerator"]["driver"] == "for CUDA 13.0"
    assert "device_bytes" not in record["memory"]


LAZY_DRIVER = """
import ctypes
from inferometer_driver import Driver

class Card(Driver):
    devices = ("cpu", "cuda")

    def write_input(self, index, array):
        self.x = array

    def run(self):
        if {uses_gpu} and not hasattr(self, "memory"):
            self.memory = ctypes.c_void_p()
            ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(self.memory), ctypes.c_size_t(1000))
        return self.x + 1
"""


@pytest.mark.parametrize("uses_gpu", [True, False])
def test_a_strangers_memory_is_not_taken_for_that_of_a_late_starter(machine, chain, tmp_path, uses_gpu):
    (tmp_path / "card.py").write_text(LAZY_DRIVER.format(uses_gpu=uses_gpu))
    (machine.folder / f"{os.getpid()}.gpu0").write_text("9000000000")
    record = machine.result("run", chain, "--runtime", f"{tmp_path}/card.py:Card", *CUDA)
    assert record["memory"].get("device_bytes") == (1000 if uses_gpu else None)
    assert "gpu_shared" in notice_codes(record)


def test_a_model_of_shapes_alone_is_refused(machine, tmp_path):
    x, y = tensor("x", "f4", ["n"]), tensor("y", "i8", [1])
    model = build(tmp_path / "shape.onnx", [node("Shape", ["x"], ["y"])], [x], [y])
    assert "runs none" in machine.refusal("run", model, *CUDA)


def test_a_row_does_not_claim_the_device_alone(machine, tmp_path):
    model = with_normalizer(tmp_path / "mixed.onnx", node("Neg", ["x"], ["a"]))
    options = (*QUICK, "--csv", "-")
    rows = cli("compare", model, f"{model}@device=cuda", *options, env=machine.environment(), code=None).stdout
    assert ["on cuda:0 and cpu" in row for row in rows.splitlines()] == [False, False, True]
