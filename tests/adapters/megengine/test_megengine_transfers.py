"""The CUDA path, on a library of our own that shows the real runtime's CPU as such a device."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from models import network
from models.megengine.make import FOLDER
from support import infer, notice_codes, require_runtime, result, runtimes

MODEL = FOLDER / "tiny.mge"


@pytest.fixture
def on_cuda(tmp_path):
    """The arguments and the environment that choose the stand-in."""
    require_runtime("megengine")
    library, real = tmp_path / "liblite_shared_cuda.so", runtimes()["megengine"]["library"]
    source = Path(__file__).with_name("cuda_on_cpu.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-Wl,--no-as-needed", real, "-ldl"], check=True)
    # The file has not the name that the library calls itself, so the loader finds it only if it is preloaded.
    return ("--device", "cuda", "--library", library), {"LD_PRELOAD": real, "COPY_LOG": tmp_path / "log"}


@pytest.mark.parametrize(("timed", "expected"), [("compute", 0), ("end-to-end", 10)])
def test_copies_in_ten_runs(on_cuda, timed, expected):
    args, env = on_cuda

    def copies(runs):
        env["COPY_LOG"].write_text("")
        result("run", MODEL, *args, "--timed", timed, "--runs", runs, "--warmup", 0, "--processes", 1, env=env)
        return np.array([env["COPY_LOG"].read_text().count(event) for event in ("upload", "download")])

    assert (copies(12) - copies(2)).tolist() == [expected, expected]


@pytest.mark.parametrize("on_host", ["", "x", "y"])
def test_values_are_right_and_timed_copies_are_told(on_cuda, tmp_path, on_host):
    args, env = on_cuda
    x = network.example_input()
    outputs, record = infer(tmp_path, MODEL, {"x": x}, *args, env={**env, "KEEP_ON_HOST": on_host})
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)
    assert ("copies_timed" in notice_codes(record)) is bool(on_host)
