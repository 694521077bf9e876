"""Each notice about a run, provoked; and its absence from the nearest healthy case.

tests/unit/run_test.cpp has the notices that depend on exact times.
"""

import os
import subprocess
import sys
import timeit

import numpy as np
import onnxruntime

from models import onnx_models
from models.onnx_models import node, tensor
from support import cli, notice_codes, result

CPUS = sorted(os.sched_getaffinity(0))


def codes(*args):
    return notice_codes(result("run", *args))


def product(path, weight):
    x, y = tensor("x", "f4", [32, 128]), tensor("y", "f4", [32, 128])
    return onnx_models.build(
        path, [node("MatMul", ["x", "w"], ["y"])], [x], [y], {"w": np.full((128, 128), weight, "f4")}
    )


def test_a_busy_machine(model):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            os.sched_setaffinity(hog.pid, CPUS[:1])
            assert "busy_machine" in codes(model, "--cpus", CPUS[0], "--processes", 1)
            text = cli("run", model, "--cpus", CPUS[0], "--processes", 1).stdout
            assert text.index("waiting for a CPU adds") < text.index("median")
        finally:
            hog.kill()


def test_more_threads_than_cpus(model):
    assert "too_many_threads" in codes(model, "--threads", 4 * len(CPUS), "--runs", 2)
    assert "too_many_threads" not in codes(model, "--threads", "all", "--runs", 2)


def test_the_cpu_time_counts_a_pool_that_spins_between_requests(tmp_path):
    command = ("run", product(tmp_path / "model.onnx", 1), "--threads", 2, "--pause", "10ms", "--runs", 20)
    spinning, resting = result(*command), result(*command, "--option", "spinning=off")
    assert spinning["latency"]["mean_cpu_ms"] > 2 * resting["latency"]["mean_cpu_ms"]
    assert "threads_spin" not in notice_codes(resting)


def test_denormals_that_slow_the_run(tmp_path):
    tiny, usual = product(tmp_path / "tiny.onnx", 1e-40), product(tmp_path / "usual.onnx", 1e-3)

    def best_time(model):
        session, x = onnxruntime.InferenceSession(model), {"x": np.ones((32, 128), "f4")}
        return min(timeit.repeat(lambda: session.run(None, x), number=1, repeat=50))

    # Some CPUs take no longer over them.
    slowdown = best_time(tiny) / best_time(usual)
    noticed = "slow_denormals" in codes(tiny, "--runs", 5)
    assert noticed if slowdown > 3 else slowdown > 1.05 or not noticed
    assert "slow_denormals" not in codes(tiny, "--runs", 5, "--option", "flush_denormals=on")
    assert "slow_denormals" not in codes(usual, "--runs", 5)


def test_a_precision_other_than_the_one_asked_for(script):
    """The real runtimes' adapters refuse a precision that they know would not be used."""
    assert "precision_differs" in codes(script(f16=1), "--runs", 2)
    assert "precision_differs" not in codes(script(), "--runs", 2)


def test_nan_outputs(tmp_path):
    x, y = tensor("x", "f4", [2000]), tensor("root", "f4", [2000])
    model = onnx_models.build(tmp_path / "model.onnx", [node("Sqrt", ["x"], ["root"])], [x], [y])
    np.save(tmp_path / "x.npy", np.arange(-1500, 500, dtype="f4"))
    notices = result("run", model, "--runs", 2, "--input", tmp_path / "x.npy")["notices"]
    assert any(each["code"] == "nan_outputs" and "'root' has 1500 NaNs" in each["message"] for each in notices)
    assert "nan_outputs" not in codes(model, "--runs", 2, "--range", "0:1")


def test_memory_that_grows_with_every_run(script):
    assert "memory_grows" in codes(script(leak_kb=10), "--runs", 200)
    assert "memory_grows" not in codes(script(keep_mb=10), "--runs", 200)
