"""The GPU and the NPU, as a library of our own shows them. The real CPU plug-in does the arithmetic."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from models import network
from models.openvino_ir import tiny_ir
from support import QUICK, notice_codes, require_runtime, result, runtimes


@pytest.fixture
def run(tmp_path):
    require_runtime("openvino")
    library, real = tmp_path / "libopenvino_c.so", Path(runtimes()["openvino"]["library"])
    linking = ("-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}", "-ldl")
    subprocess.run(
        ["cc", "-shared", "-fPIC", Path(__file__).with_name("devices.c"), "-o", library, *linking], check=True
    )
    command = ("run", tiny_ir(tmp_path), *QUICK, "--library", library, "--device")
    return lambda *args, **options: result(*command, *args, **options)


def test_an_npu_runs_in_f16_and_says_so(run):
    record = run("npu")
    assert record["subject"]["settings"]["precision"] == {"requested": "f32", "effective": "f16"}
    assert "precision_differs" in notice_codes(record)
    assert "precision_differs" not in notice_codes(run("npu", "--precision", "f16"))
    assert "Give --precision f16" in run("npu", "--precision", "bf16", code=2)["error"]["message"]


def test_an_npu_gets_the_tolerance_of_f16(run, tmp_path):
    x = network.example_input()
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", (network.evaluate(x) * 1.002).astype("f4"))
    data = ("--input", tmp_path / "x.npy", "--expect", tmp_path / "y.npy")
    run("npu", *data)
    run("gpu", *data, code=1)


@pytest.mark.parametrize("value", ["off", "on"])
def test_a_gpu_quantises_only_if_asked(run, value):
    record = run("gpu", "--option", f"dynamic_quantization={value}")
    assert record["subject"]["settings"]["dynamic_quantization"]["effective"] == value


def test_an_npu_has_no_dynamic_quantisation(run):
    assert "only for the cpu and" in run("npu", "--option", "dynamic_quantization=on", code=2)["error"]["message"]


@pytest.mark.parametrize(
    ("device", "name", "driver", "copies"),
    [("gpu", "Some GPU", "25.1", False), ("gpu:1", "Some GPU", "25.1", True), ("npu", "Some NPU", "1234", False)],
)
def test_the_result_names_the_device_and_claims_no_counts(run, device, name, driver, copies):
    record = run(device)
    expected = {"name": name, "driver": driver, "device_operators": None, "cpu_operators": None, "memory_bytes": None}
    assert record["subject"]["accelerator"] == expected
    assert ("copies_timed" in notice_codes(record)) is copies
    assert record["latency"]["timed"] == ("end-to-end" if copies else "compute")


def test_a_model_that_runs_on_the_cpu_alone_is_refused(run):
    assert "runs none" in run("gpu", env={"RUNS_ON": "CPU"}, code=2)["error"]["message"]


def test_the_load_that_shows_a_devices_copies_is_known_to_fill_the_cache(run, tmp_path):
    assert "cache_filled_first" in notice_codes(run("gpu:1", "--cache", tmp_path / "cache"))
    assert "cache_filled_first" not in notice_codes(run("gpu:1", "--cache", tmp_path / "cache"))
